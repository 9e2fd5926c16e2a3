"""The files of a model's versions.

ROOT/NAME/7/                          the SavedModel, which TF Serving loads
ROOT/_widedeep/NAME/7/version.json    outlives the model, so that its number is never used again
ROOT/_widedeep/NAME/7/kept/           what later runs compare against
"""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel, ValidationError
from upath import UPath

from widedeep.errors import InputError
from widedeep.folders import (
    copy_file,
    copy_folder,
    files_under,
    is_local,
    make_durable,
    remove_drafts,
    remove_file,
    remove_folder,
    write_whole,
)
from widedeep.serving_config.record import RECORD_FILE, Origin, Record

# No model's name starts with an underscore.
OWN_FOLDER = "_widedeep"
_GRAPH_FILE = "saved_model.pb"


class Label(BaseModel):
    """`version.json`."""

    format: int = 1
    model_id: str
    origin: Origin
    run_keys: list[str] = []
    """The runs that ended in this model, each a digest of its data, spec and package."""
    files: list[str] = []
    """Those of the SavedModel."""


class Shelf:
    """Knows nothing of which version is served. Whoever changes it holds the push folder's lock."""

    def __init__(self, root: UPath, name: str) -> None:
        self.base, self._own = root / name, root / OWN_FOLDER / name

    def model(self, version: int) -> UPath:
        return self.base / str(version)

    def notes(self, version: int) -> UPath:
        return self._own / str(version)

    def kept(self, version: int) -> UPath:
        return self.notes(version) / "kept"

    def numbers(self) -> list[int]:
        """The whole versions."""
        return [number for number in _numbered(self.base) if self.is_whole(number)]

    def is_whole(self, version: int) -> bool:
        self.base.fs.invalidate_cache()
        return (self.model(version) / _GRAPH_FILE).exists()

    def used_numbers(self) -> list[int]:
        return sorted({*_numbered(self.base), *_numbered(self._own)})

    def label(self, version: int) -> Label | None:
        """From the model's own record, if it was copied here without its label."""
        with suppress(FileNotFoundError, ValidationError):
            return Label.model_validate_json(self._label_file(version).read_bytes())
        with suppress(InputError):
            record = Record.load(self.model(version))
            return Label(model_id=record.model_id, origin=record.origin or Origin())
        return None

    def relabel(self, version: int, label: Label) -> None:
        remove_drafts(self._label_file(version))
        write_whole(self._label_file(version), label.model_dump_json(indent=1).encode())

    def add(self, version: int, model: UPath, record: Record, label: Label, kept: Sequence[UPath]) -> None:
        self._sweep()
        names = files_under(model)
        try:
            self.relabel(version, label.model_copy(update={"files": names}))
            for folder in kept:
                copy_folder(folder, self.kept(version))
            # TF Serving takes any numbered folder for a version, whole or not. A store has no rename, so there the
            # file that makes a folder a SavedModel comes last.
            draft = self._staging if is_local(self.base) else self.model(version)
            write_whole(draft / RECORD_FILE, record.to_bytes())
            for name in sorted(set(names) - {RECORD_FILE}, key=_GRAPH_FILE.__eq__):
                copy_file(model / name, draft / name)
            if is_local(self.base):
                self.base.mkdir(exist_ok=True)
                make_durable(*self._own.glob(f"{version}/**/*"), *draft.rglob("*"), draft, self._own, self._own.parent)
                draft.rename(self.model(version))
                make_durable(self.base, self.base.parent)
        except BaseException:
            with suppress(OSError):
                self._sweep()
            raise

    def files(self, version: int) -> list[UPath]:
        """What a push wrote for this version and `remove` deletes."""
        label, model, kept = self.label(version), self.model(version), self.kept(version)
        written = set(files_under(model)).intersection(label.files if label else [])
        return [*(model / name for name in sorted(written)), *(kept / name for name in files_under(kept))]

    def remove(self, version: int) -> None:
        if label := self.label(version):
            self.relabel(version, label)
            self._delete(version)

    @property
    def _staging(self) -> UPath:
        return self._own / "staging"

    def _label_file(self, version: int) -> UPath:
        return self.notes(version) / "version.json"

    def _delete(self, version: int) -> None:
        model, files = self.model(version), self.files(version)
        if is_local(model) and model.exists() and all(model / name in files for name in files_under(model)):
            remove_folder(self._staging)
            model.rename(self._staging)
            remove_folder(self._staging)
        for file in sorted(files, key=lambda file: file.name != _GRAPH_FILE):
            remove_file(file)
        remove_folder(self.kept(version))

    def _sweep(self) -> None:
        """Delete what an interrupted push left. It can only have been the last one."""
        remove_folder(self._staging)
        for last in _numbered(self._own)[-1:]:
            if not self.is_whole(last):
                remove_drafts(self._label_file(last))
                self._delete(last)


def _numbered(folder: UPath) -> list[int]:
    folder.fs.invalidate_cache()
    names = [child.name for child in folder.iterdir()] if folder.is_dir() else []
    return sorted(int(name) for name in names if name.isascii() and name.isdecimal())
