"""Could the accounts of a published graph be matched to those of another network?"""
