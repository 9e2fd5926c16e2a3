"""From YAML text to a `Spec`, or to a message with the line at fault."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from widedeep.errors import InputError
from widedeep.spec.features import FEATURE_TYPES
from widedeep.spec.root import Spec

SpecSource = Spec | Mapping[str, Any] | str | os.PathLike[str]


class _TextLoader(yaml.BaseLoader):
    """Leaves scalars as typed, so that `no` and `007` stay text. The models turn numbers into numbers."""

    def construct_scalar(self, node: Any) -> Any:
        return None if node.value == "" and not node.style else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_spec(source: SpecSource) -> Spec:
    """The spec in a YAML file or a mapping. A mapping's paths are relative to the current folder."""
    if isinstance(source, Spec):
        return source
    if isinstance(source, Mapping):
        return _validate(dict(source), "The spec", Path.cwd(), None)
    path = Path(source).expanduser()
    try:
        loader = _TextLoader(path.read_bytes())
        tree = loader.get_single_node()
        settings = tree and loader.construct_document(tree)
    except OSError as error:
        raise InputError(f"Cannot read the spec {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}{_place(error.problem_mark)}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Is it the spec? If so, save it as UTF-8.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} is not a spec: it needs the keys name, data, label and features.")
    return _validate(settings, str(path), path.absolute().parent, tree)


def _validate(settings: dict[str, Any], origin: str, folder: Path, tree: yaml.Node | None) -> Spec:
    try:
        return Spec.model_validate(settings, context={"folder": folder})
    except ValidationError as invalid:
        raise InputError("\n".join(_describe(error, origin, tree) for error in invalid.errors()[:10])) from None


def _describe(error: ErrorDetails, origin: str, tree: yaml.Node | None) -> str:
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
    return f"{origin}{_place(_mark_of(keys, tree))}: {'.'.join(map(str, keys))}: {problem}"


def _mark_of(keys: list[Any], node: yaml.Node | None) -> Any:
    """Where the innermost of `keys` that the file has stands."""
    mark = None
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            entries = {name.value: (name.start_mark, value) for name, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            entries = {index: (value.start_mark, value) for index, value in enumerate(node.value)}
        else:
            break
        mark, node = entries.get(key, (mark, None))
    return mark


def _place(mark: Any) -> str:
    return f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
