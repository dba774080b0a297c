from collections import Counter

from scipy.stats import chisquare

from naisho.randomness import Random, derive


def test_the_stream_is_chacha20():
    # RFC 8439, appendix A.1, test vector 1.
    assert Random(bytes(32)).bytes(16).hex() == "76b8e0ada0f13d90405d6ae55386bd28"


def test_draws_are_uniform():
    random = Random(b"u" * 32)
    for draw, kinds in ((lambda: random.below(5), 5), (lambda: tuple(random.permutation(3)), 6)):
        counts = Counter(draw() for _ in range(6000))
        assert len(counts) == kinds
        assert chisquare(list(counts.values())).pvalue > 0.001


def test_labels_cannot_be_confused():
    assert len({derive(b"s", "ab", "c"), derive(b"s", "a", "bc"), derive(b"s", "abc"), derive(b"t", "abc")}) == 4
