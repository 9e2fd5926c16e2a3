"""What one pass over a split learns of each feature."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from widedeep.data.summaries import MAX_TOKEN_BYTES, NumberSketch, most_frequent, token_bytes


@dataclass(frozen=True)
class TopTokens:
    """A column's most frequent canonical tokens, with exact counts."""

    counts: pa.Table
    """The columns `token` and `count`, in no order. The missing token is ""."""
    distinct: int
    """Of all tokens, also those that `counts` leaves out; so are the figures below."""
    total: int
    missing: int
    characters: int
    limit: int
    """The most tokens that `counts` holds."""

    @classmethod
    def of(cls, counts: pa.Table, limit: int) -> "TopTokens":
        rows, lengths = counts["count"].to_numpy(), pc.binary_length(counts["token"]).to_numpy()
        total, missing, characters = (int(values.sum()) for values in (rows, rows[lengths == 0], rows * lengths))
        return cls(most_frequent(counts, limit), len(counts), total, missing, characters, limit)

    def __add__(self, other: "TopTokens") -> "TopTokens":
        """For two parts of a column that have no token in common."""
        counts = most_frequent(pa.concat_tables([self.counts, other.counts]), self.limit)
        too_long = self.too_long or other.too_long or token_bytes(counts) > MAX_TOKEN_BYTES
        return TopTokens(
            counts.schema.empty_table() if too_long else counts,
            self.distinct + other.distinct,
            self.total + other.total,
            self.missing + other.missing,
            self.characters + other.characters,
            self.limit,
        )

    @property
    def too_long(self) -> bool:
        """Whether `counts` was given up, because its tokens passed `MAX_TOKEN_BYTES`."""
        return self.distinct > 0 and not len(self.counts)


@dataclass(frozen=True)
class Profile:
    rows: int
    tokens: dict[str, TopTokens]
    """Of each text feature; for a list, of the elements that are read."""
    numbers: dict[str, NumberSketch]
    """Of each other feature and of the label's classes; for a list, of its lengths."""

    def save(self, folder: UPath) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for index, top in enumerate(self.tokens.values()):
            _write(folder / f"tokens-{index}.arrow", top.counts)
        for index, sketch in enumerate(self.numbers.values()):
            _write(folder / f"numbers-{index}.arrow", pa.table({"value": sketch.values, "count": sketch.counts}))
        figures = {
            "rows": self.rows,
            "tokens": {
                name: [top.distinct, top.total, top.missing, top.characters, top.limit]
                for name, top in self.tokens.items()
            },
            "numbers": {name: [sketch.mean, sketch.squares] for name, sketch in self.numbers.items()},
        }
        (folder / "profile.json").write_bytes(json.dumps(figures).encode())

    @classmethod
    def load(cls, folder: UPath) -> "Profile":
        figures = json.loads((folder / "profile.json").read_bytes())
        tokens, numbers = {}, {}
        for index, (name, totals) in enumerate(figures["tokens"].items()):
            tokens[name] = TopTokens(_read(folder / f"tokens-{index}.arrow"), *totals)
        for index, (name, moments) in enumerate(figures["numbers"].items()):
            table = _read(folder / f"numbers-{index}.arrow")
            numbers[name] = NumberSketch(np.asarray(table["value"]), np.asarray(table["count"]), *moments)
        return cls(figures["rows"], tokens, numbers)


def _write(file: UPath, table: pa.Table) -> None:
    with file.open("wb") as stream, pa.ipc.new_file(stream, table.schema) as writer:
        writer.write_table(table)


def _read(file: UPath) -> pa.Table:
    return pa.ipc.open_file(file.read_bytes()).read_all()
