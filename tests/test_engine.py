import time
from collections import Counter

import pytest

from widedeep.engine import Engine, merge


def test_summaries_merge_by_key_and_keep_their_type():
    merged = merge({"a": Counter(x=1), "b": [1]}, {"a": Counter(x=2, y=1), "c": 5})
    assert merged == {"a": {"x": 3, "y": 1}, "b": [1], "c": 5}
    assert merged["a"].total() == 4


def test_every_piece_counts_once():
    assert Engine().map_reduce("Sum", abs, range(-100, 0)) == 5050


def test_summaries_do_not_pile_up_behind_a_slow_piece():
    started, at_the_first_ones_end = [], []

    def work(piece):
        started.append(piece)
        if piece == 0:
            time.sleep(0.2)
            at_the_first_ones_end.extend(started)
        return 1

    assert Engine(threads=2).map_reduce("Count", work, range(5000)) == 5000
    assert len(at_the_first_ones_end) <= 4


def test_a_failure_stops_the_pieces_that_have_not_begun():
    started = []

    def work(piece):
        started.append(piece)
        return 1 / piece

    with pytest.raises(ZeroDivisionError):
        Engine(threads=2).map_reduce("Divide", work, range(5000))
    assert len(started) <= 4
