"""`widedeep init`."""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from widedeep.cli.options import JsonFlag
from widedeep.errors import InputError
from widedeep.spec.dialect import Dialect
from widedeep.spec.label import Label


def init(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, folder or glob.", show_default=False)],
    label: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    out: Annotated[Path, typer.Option(metavar="SPEC", help="The YAML file to write.")] = Path("spec.yaml"),
    positive: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="A label value that counts as positive. Repeatable.")
    ] = None,
    at_least: Annotated[float | None, typer.Option(metavar="N", help="The lowest rating that is positive.")] = None,
    columns: Annotated[str | None, typer.Option(metavar="A,B,…", help="Names, for files without a header.")] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of text files.")] = "utf-8",
    time_format: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="day_first, month_first or a strptime pattern.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace SPEC if it exists.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Draft a commented spec from a sample of the data."""
    from widedeep.data.drafting.draft import draft_spec

    try:
        names = [name.strip() for name in columns.split(",")] if columns else None
        dialect = Dialect(columns=names, encoding=encoding, time_format=time_format)
        meaning = Label(column=label, positive=positive or None, at_least=at_least)
    except ValidationError as invalid:
        raise InputError(f"Check the options: {invalid.errors()[0]['msg']}") from None
    out = out.expanduser()
    draft = draft_spec(os.path.expanduser(data), meaning, out, dialect)
    _save(draft.text.encode(), out, force)
    if as_json:
        print(json.dumps({"spec": str(out), "features": draft.features, "left_out": draft.left_out}))
        return
    print(f"Wrote {out}. Features: {len(draft.features):,}.")
    for column, why in draft.left_out.items():
        print(f"  Left out {column!r}: {why}.")
    print(f"Read its comments, then: widedeep run {shlex.quote(str(out))}")


def _save(text: bytes, out: Path, force: bool) -> None:
    try:
        if out.exists() and not force and out.read_bytes() not in (text, b""):
            raise InputError(f"{out} exists, and may hold your edits. Name another with --out, or add --force.")
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(text)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Name another file with --out.") from None
