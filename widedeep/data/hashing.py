"""64-bit hashes of cells and rows that do not depend on the format, the column order or the release.

Splits and the records of pushed versions rest on these values, so they must never change. Tests pin them.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.cells import any_true
from widedeep.data.names import folded

CONTEXT_ROWS = 64
_CONTEXT_CHANGES = 16

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_WORDS = {
    **dict.fromkeys(["true", "True", "TRUE"], "1"),
    **dict.fromkeys(["false", "False", "FALSE"], "0"),
    **dict.fromkeys(["NA", "N/A", "n/a", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N", "inf", "-inf"], ""),
}
_DECIMAL = r"^[+-]?(\d+[.,]\d*|[.,]\d+|\d+([.,]\d+)?[eE][+-]\d{1,3})$"
_ISO_TIME = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"


def mix(keys: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser: one to one, and 0 stays 0."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def combine(keys: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A hash of each key with a small number."""
    return mix(keys + (numbers.astype(np.uint64) + np.uint64(1)) * _GOLDEN)


def row_hashes(columns: Mapping[str, pa.Array], rows: int, missing: Sequence[str] = ()) -> np.ndarray:
    """A sum over the text columns, to which an empty cell adds nothing, just as an absent column does."""
    total = np.zeros(rows, np.uint64)
    for name, cells in columns.items():
        salt = int.from_bytes(hashlib.sha256(folded(name).encode()).digest()[:8], "little") | 1
        total += mix(cell_keys(cells, missing) * np.uint64(salt))
    return total


def cell_keys(cells: pa.Array, missing: Sequence[str] = ()) -> np.ndarray:
    """A number for each text, the same for each way in which formats write one value, and 0 for a missing one."""
    keys, heads = _text_keys(cells)
    words, doubtful_heads = _respellings(tuple(missing))
    doubtful = doubtful_heads[heads]
    if doubtful.any():
        plain_digits = pc.and_not(pc.ascii_is_decimal(cells), pc.is_in(cells, pa.array(missing, pa.string())))
        doubtful &= ~plain_digits.to_numpy(zero_copy_only=False)
    if doubtful.any():
        encoded = cells.filter(pa.array(doubtful)).dictionary_encode()
        keys[doubtful] = _text_keys(_respell(encoded.dictionary, words))[0][encoded.indices.to_numpy()]
    return keys


def context_hashes(rows: np.ndarray) -> np.ndarray:
    """A hash of each row with the rows before it, which tells apart rows that are alike by chance.

    The first rows use those after them. It is 0 where the rows around are too uniform to tell anything.
    """
    windows, span = rows.copy(), 1
    while span < CONTEXT_ROWS:
        windows[span:] += mix(windows[:-span] + np.uint64(span))
        span *= 2
    changes = np.cumsum(np.diff(rows, prepend=rows[:1]) != 0)
    place = np.arange(len(rows))
    end = np.maximum(place, min(CONTEXT_ROWS, len(rows)) - 1)
    varied = changes[end] - changes[np.maximum(end - CONTEXT_ROWS + 1, 0)] >= _CONTEXT_CHANGES
    return combine(windows[end], end - place) * varied


def _text_keys(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each text's key and first two bytes, from Arrow's buffers, eight bytes at a time."""
    _, offset_buffer, byte_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(cells) + 1, 4 * cells.offset).astype(np.int64)
    padded = np.concatenate([np.frombuffer(byte_buffer or b"", np.uint8)[offsets[0] : offsets[-1]], np.zeros(8, "u1")])
    word_at: np.ndarray = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts, lengths = offsets[:-1] - offsets[0], np.diff(offsets)
    keys = word_at[starts] & _LOW_BYTES.take(lengths, mode="clip")
    heads = keys.astype(np.uint16)
    if len(long := np.flatnonzero(lengths > 8)):
        counts = (lengths[long] - 1) // 8
        firsts = np.cumsum(counts) - counts
        owner = np.repeat(long, counts)
        offset = 8 * (np.arange(len(owner)) - np.repeat(firsts, counts) + 1)
        words = word_at[starts[owner] + offset] & _LOW_BYTES.take(lengths[owner] - offset, mode="clip")
        keys[long] += np.add.reduceat(combine(words, offset), firsts)
    return keys, heads


@lru_cache
def _respellings(missing: tuple[str, ...]) -> tuple[dict[str, str], np.ndarray]:
    """The words to replace, and which first two bytes a text that needs respelling can have."""
    words = _WORDS | dict.fromkeys(missing, "")
    heads = np.isin(np.arange(1 << 16) & 0xFF, list(b"0123456789+-.,"))
    heads[_text_keys(pa.array(list(words)))[1]] = True
    return words, heads


def _respell(texts: pa.Array, words: Mapping[str, str]) -> pa.Array:
    """One spelling for `True` and `1`, `7.0` and `7`, `0.10` and a float32 0.1, and for a time in ISO 8601."""
    texts = pc.coalesce(pa.array(list(words.values())).take(pc.index_in(texts, pa.array(list(words)))), texts)
    decimal = pc.match_substring_regex(texts, _DECIMAL)
    if any_true(decimal):
        numbers = pc.replace_substring(pc.ascii_ltrim(texts.filter(decimal), "+"), ",", ".").cast(pa.float64())
        values = numbers.to_numpy()
        whole = (values == np.floor(values)) & (np.abs(values) < 2**63)
        bits = numbers.cast(pa.float32(), safe=False).to_numpy().view(np.int32)
        digits = pa.array(np.where(whole, values, bits).astype(np.int64)).cast(pa.string())
        texts = pc.replace_with_mask(
            texts, decimal, pc.binary_join_element_wise(pc.if_else(pa.array(whole), "", "f"), digits, "")
        )
    timed = pc.match_substring_regex(texts, _ISO_TIME)
    if any_true(timed):
        to_the_second = pc.binary_replace_slice(texts.filter(timed), 19, 1 << 30, "")
        spelled = pc.replace_substring(pc.binary_replace_slice(to_the_second, 10, 11, "T"), "T00:00:00", "")
        texts = pc.replace_with_mask(texts, timed, spelled)
    return texts
