"""Converted days, kept between runs so that a window reads only its new and changed ones."""

import hashlib
import json
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from upath import UPath

from widedeep.data.conversion import Converted, Part, wanted_columns
from widedeep.data.files import fingerprint
from widedeep.spec import Spec

_MANIFEST = "day.json"


def is_entry(name: str) -> bool:
    """Whether a folder of this name in the store is one of ours. Any of them may be deleted between runs."""
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d-[0-9a-f]{16}-[0-9a-f]{8}", name))


def _state(part: UPath) -> list[float]:
    """Without the change time, which each new link to the part moves."""
    status = part.stat()
    return [status.st_size, status.st_mtime]


@dataclass(frozen=True)
class DayStore:
    """An entry's name holds its day and a digest of all that it depends on. It counts once it has a manifest."""

    folder: UPath
    package: str

    def key(self, spec: Spec, day: date, files: Sequence[UPath]) -> str:
        split = spec.data.split
        settings = (
            spec.data.model_dump_json(exclude={"window", "split"}),
            spec.label.model_dump_json(),
            spec.weight and spec.weight.column,
            split and (split.by, split.time),
            sorted(wanted_columns(spec).items()),
        )
        return f"{day}-{hashlib.sha256(repr((self.package, settings, fingerprint(files))).encode()).hexdigest()[:16]}"

    def load(self, key: str) -> tuple[UPath, Converted] | None:
        """An entry with this key whose parts are all still whole."""
        for manifest in self.folder.glob(f"{key}-*/{_MANIFEST}"):
            entry = manifest.parent
            try:
                noted = json.loads(manifest.read_bytes())
                if all(_state(entry / name) == state for name, _, state in noted["parts"]):
                    parts = tuple(Part(entry / name, rows) for name, rows, _ in noted["parts"])
                    return entry, Converted(parts, noted["negatives"], noted["example_types"])
            except (OSError, ValueError):
                continue  # Cut off by a kill or a full disk.
        return None

    def new_entry(self, key: str) -> UPath:
        """A folder that no other run writes to."""
        return self.folder / f"{key}-{uuid.uuid4().hex[:8]}"

    def seal(self, entry: UPath, converted: Converted) -> None:
        parts = [(part.file.name, part.rows, _state(part.file)) for part in converted.parts]
        (entry / _MANIFEST).write_text(json.dumps(vars(converted) | {"parts": parts}))
