"""Where the records of a block of text end, given that a quoted cell may hold line breaks."""

from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

_QUOTE, _SPACE, _LF, _CR = b'" \n\r'


@dataclass(frozen=True)
class _Quotes:
    """The runs of adjacent quotes in a block."""

    first: np.ndarray
    last: np.ndarray
    padding: np.ndarray
    """Where the spaces before a run start."""
    starts_cell: np.ndarray
    is_odd: np.ndarray
    inside: np.ndarray
    """Whether the text before each run, and then the text after the last, is in a quoted cell."""


class Records:
    """Text that starts at the start of a line. Without a `separator`, quotes mean nothing and records are lines.

    An even run of quotes changes nothing. An odd run after a separator or line break opens a cell, or closes the
    open one. Any other odd run closes the open cell or is plain text (`5" tablet`): no cell is open after it.
    """

    def __init__(self, data: bytes, separator: str | None) -> None:
        self.data, self.separator = data, separator
        self.bytes = np.frombuffer(data, np.uint8)
        self.has_quotes = separator is not None and b'"' in data

    @cached_property
    def ends(self) -> np.ndarray:
        """The position of each line break that ends a record. CRLF ends a record and then an empty one."""
        return self.unquoted(self._breaks)

    def last_end(self) -> int:
        if self.has_quotes:
            return int(self.ends[-1]) if len(self.ends) else -1
        return max(self.data.rfind(b"\n"), self.data.rfind(b"\r"))

    def has_end_within(self, size: int) -> bool:
        if self.has_quotes:
            return bool(len(self.ends) and self.ends[0] < size)
        return self.data.find(b"\n", 0, size) >= 0 or self.data.find(b"\r", 0, size) >= 0

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each finished record that is not empty starts and ends."""
        starts = np.append(0, self.ends + 1)[:-1]
        return starts[starts < self.ends], self.ends[starts < self.ends]

    def unquoted(self, positions: np.ndarray) -> np.ndarray:
        if not self.has_quotes:
            return positions
        return positions[~self._quotes.inside[np.searchsorted(self._quotes.first, positions)]]

    def open_quote(self) -> int | None:
        """The position of a quote that is still open at the end."""
        if not self.has_quotes or not self._quotes.inside[-1]:
            return None
        return int(self._quotes.first[self._quotes.is_odd][-1])

    def stray_quote(self) -> int | None:
        """The position of a quote that takes in later lines, up to a quote in the middle of some other cell."""
        if not self.has_quotes or len(self.ends) == len(self._breaks):
            return None
        quotes = self._quotes
        turns = np.flatnonzero(quotes.inside[:-1] != quotes.inside[1:])
        opens, closes = quotes.first[turns[:-1:2]], quotes.last[turns[1::2]]
        stray = np.searchsorted(self._breaks, opens) != np.searchsorted(self._breaks, closes)
        stray &= ~self._is_edge(self._past_spaces(closes, 1) + 1)
        return int(opens[stray.argmax()]) if stray.any() else None

    def first_sure_end(self) -> int | None:
        """The first line break that ends a record whether or not the text starts inside a quoted cell."""
        if not self.has_quotes:
            return None
        closers = self._quotes.first[self._quotes.is_odd & ~self._quotes.starts_cell]
        later = self.ends[self.ends > closers[0]] if len(closers) else self.ends[:0]
        return int(later[0]) if len(later) else None

    def can_close_a_cell(self) -> bool:
        return self.has_quotes and bool(self._quotes.is_odd.any())

    def padding_of_quotes(self) -> tuple[np.ndarray, np.ndarray]:
        """The spans of spaces between a separator and the quote that opens its cell."""
        if not self.has_quotes:
            return np.empty(0, int), np.empty(0, int)
        quotes = self._quotes
        padded = quotes.starts_cell & ~quotes.inside[:-1] & (quotes.padding < quotes.first)
        return quotes.padding[padded], quotes.first[padded]

    def without(self, size: int, starts: np.ndarray, stops: np.ndarray) -> bytes:
        """The first `size` bytes, less these spans."""
        if not len(starts):
            return self.data[:size]
        steps = np.zeros(len(self.data) + 1, np.int8)
        steps[starts] += 1
        steps[stops] -= 1
        return self.bytes[:size][np.cumsum(steps[:size], dtype=np.int8) == 0].tobytes()

    @cached_property
    def _breaks(self) -> np.ndarray:
        return np.flatnonzero((self.bytes == _LF) | (self.bytes == _CR))

    @cached_property
    def _quotes(self) -> _Quotes:
        first, last = self._runs(_QUOTE)
        padding = self._past_spaces(first, -1)
        starts_cell, is_odd = self._is_edge(padding - 1), (last - first) & 1 == 0
        turns = np.cumsum(is_odd & starts_cell, dtype=np.int32)
        turns -= np.maximum.accumulate(turns * (is_odd & ~starts_cell))
        return _Quotes(first, last, padding, starts_cell, is_odd, np.append(False, turns & 1 == 1))

    def _runs(self, byte: int) -> tuple[np.ndarray, np.ndarray]:
        positions = np.flatnonzero(self.bytes == byte).astype(np.int32)
        gaps = np.diff(positions) > 1
        return positions[np.append(True, gaps)], positions[np.append(gaps, True)]

    def _past_spaces(self, positions: np.ndarray, step: int) -> np.ndarray:
        """Each position, moved to the far end of the spaces just before it (-1) or after it (1)."""
        spaced = self.bytes.take(positions + step, mode="clip") == _SPACE
        if self.separator == " " or not spaced.any():
            return positions
        first, last = self._runs(_SPACE)
        moved = positions.copy()
        moved[spaced] = (last if step > 0 else first)[np.searchsorted(last, positions[spaced] + step)]
        return moved

    def _is_edge(self, positions: np.ndarray) -> np.ndarray:
        found = self.bytes.take(positions, mode="clip")
        outside = (positions < 0) | (positions >= len(self.data))
        return outside | (found == ord(self.separator or "\n")) | (found == _LF) | (found == _CR)
