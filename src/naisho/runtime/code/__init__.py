"""The code of a protocol that is not naisho's own: gathering it, trusting it, and importing it.

A plan holds such code, or the digest of an installed package, so an approval covers it. Plans come from other
people, in agreements and run folders. Nothing of theirs is run until this machine's user trusts its digest.
"""
