import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from widedeep.data import key_counts
from widedeep.data.hashing import cell_keys, context_hashes, mix, row_hashes

GOLDEN = 0x9E3779B97F4A7C15


def keys(*cells, missing=()):
    return cell_keys(pa.array(cells, pa.string()), missing).tolist()


def test_mix_gives_the_published_splitmix64_sequence():
    states = np.array([GOLDEN, 2 * GOLDEN % 2**64], np.uint64)
    assert mix(states).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_hashes_are_those_that_pushed_versions_hold():
    columns = {
        "id": pa.array(["u1", "東京 and a long text", ""]),
        "at": pa.array(["17.1", "2024-01-31 10:00:00", "true"]),
    }
    assert row_hashes(columns, 3).tolist() == [691621124016174379, 8640734698268315968, 5207913772252627111]
    assert context_hashes(np.arange(100, dtype=np.uint64))[[0, 99]].tolist() == [
        16860109577918611831,
        12224523078233032557,
    ]


@given(st.lists(st.text("abcé東 /", max_size=40), min_size=1), st.integers(0, 3))
def test_keys_equal_a_plain_implementation(cells, skipped):
    def plain(cell):
        raw = cell.encode()
        words = {at: int.from_bytes(raw[at : at + 8], "little") for at in range(8, len(raw), 8)}
        later = mix(np.array([(word + (at + 1) * GOLDEN) % 2**64 for at, word in words.items()], np.uint64))
        return (int.from_bytes(raw[:8], "little") + sum(later.tolist())) % 2**64

    sliced = pa.array(["skipped"] * skipped + cells)[skipped:]
    assert cell_keys(sliced).tolist() == [plain(cell) for cell in cells]


@pytest.mark.parametrize(
    "spellings",
    [
        ["7", "7.0", "7.00", "7,0", "7e+00"],
        ["17.1", "17.10", "17,1", "17.100000381469727"],
        ["1e-05", "0.00001"],
        ["1", "True", "true"],
        ["", "NaN", "NA", "null", "?", "-999"],
        ["2024-01-31 10:00:00", "2024-01-31T10:00:00Z", "2024-01-31 10:00:00.000000"],
        ["2024-01-31", "2024-01-31 00:00:00"],
    ],
)
def test_one_value_has_one_key_however_a_format_writes_it(spellings):
    assert len(set(keys(*spellings, missing=["?", "-999"]))) == 1


def test_different_values_have_different_keys():
    cells = ["007", "7", "7.5", "-7", "9007199254740992", "9007199254740993", "12e45", "1e+999", "Nairobi", ""]
    assert len(set(keys(*cells))) == len(cells)


def test_a_row_is_its_named_cells():
    def hashed(**cells):
        return row_hashes({name: pa.array([cell]) for name, cell in cells.items()}, 1)[0]

    assert hashed(a="x", b="y") == hashed(B="y", a="x") == hashed(a="x", b="y", c="")
    assert hashed(a="x", b="y") != hashed(a="y", b="x")


def test_counting_in_ranges_equals_counting_at_once(monkeypatch):
    monkeypatch.setattr(key_counts, "KEYS_AT_ONCE", 300)
    hashes = mix(np.random.default_rng(0).zipf(1.3, 2000).astype(np.uint64))
    ranges = list(key_counts.key_counts(np.array_split(hashes, 5), len(hashes)))
    assert len(ranges) == 7
    for found, expected in zip(zip(*ranges, strict=True), np.unique(hashes, return_counts=True), strict=True):
        assert np.array_equal(np.concatenate(found), expected)
