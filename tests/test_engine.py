from collections import Counter

from widedeep.engine import Engine, merge


def test_summaries_merge_by_key_and_keep_their_type():
    merged = merge({"a": Counter(x=1), "b": [1]}, {"a": Counter(x=2, y=1), "c": 5})
    assert merged == {"a": {"x": 3, "y": 1}, "b": [1], "c": 5}
    assert merged["a"].total() == 4


def test_every_piece_counts_once():
    assert Engine().map_reduce("Sum", abs, range(-100, 0)) == 5050
