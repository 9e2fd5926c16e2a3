"""From YAML text to a `Spec`, or to a message with the line at fault."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from widedeep.errors import InputError
from widedeep.spec import yaml_text
from widedeep.spec.features import FEATURE_TYPES
from widedeep.spec.root import Spec

SpecSource = Spec | Mapping[str, Any] | str | os.PathLike[str]


def load_spec(source: SpecSource) -> Spec:
    """The spec in a YAML file or a mapping. A mapping's paths are relative to the current folder."""
    if isinstance(source, Spec):
        return source
    if isinstance(source, Mapping):
        return _validate(dict(source), "The spec", Path.cwd(), yaml_text.Node(source))
    path = Path(source).expanduser()
    tree = _read(path)
    if not isinstance(tree.value, dict):
        raise InputError(f"{path} is not a spec: it needs the keys name, data, label and features.")
    return _validate(tree.value, str(path), path.absolute().parent, tree)


def _read(path: Path) -> yaml_text.Node:
    try:
        with path.open("rb") as file:
            content = file.read(yaml_text.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the spec {path}: {error.strerror}.") from None
    if len(content) > yaml_text.MAX_BYTES:
        raise InputError(f"{path} is over {yaml_text.MAX_BYTES >> 20} MiB, the limit for a spec. Is it the spec?")
    try:
        return yaml_text.parse(content)
    except yaml_text.Refused as error:
        raise InputError(f"{path}{_place(error.problem_mark)}: {error.problem}.") from None
    except yaml.MarkedYAMLError as error:
        line = content.splitlines()[error.problem_mark.line :][:1] if error.problem_mark else []
        remedy = " Indent with spaces, not tabs." if line and re.match(rb" *\t", line[0]) else ""
        raise InputError(f"{path}{_place(error.problem_mark)}: not valid YAML: {error.problem}.{remedy}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Is it the spec? If so, save it as UTF-8.") from None


def _validate(settings: dict[str, Any], origin: str, folder: Path, tree: yaml_text.Node) -> Spec:
    try:
        return Spec.model_validate(settings, context={"folder": folder})
    except ValidationError as invalid:
        raise InputError("\n".join(_describe(error, origin, tree) for error in invalid.errors()[:10])) from None


def _describe(error: ErrorDetails, origin: str, tree: yaml_text.Node) -> str:
    keys = [*error["loc"], *error.get("ctx", {}).get("where", ())]
    if keys[:1] == ["features"] and len(error["loc"]) > 2 and keys[2] in FEATURE_TYPES:
        del keys[2]  # pydantic names the member of the union; the user typed no such key
    if error["type"] == "spec":
        problem = error["msg"]
    elif error["type"] == "missing":
        problem = "this key is required."
    elif error["type"] in ("model_type", "dict_type"):
        problem = f"expected keys with values, but got {error['input']!r:.60}."
    else:
        problem = f"{error['msg'].replace('Input should', 'should')}, but got {error['input']!r:.60}."
    return f"{origin}{_place(tree.mark_of(keys))}: {'.'.join(map(str, keys))}: {problem}"


def _place(mark: Any) -> str:
    return f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
