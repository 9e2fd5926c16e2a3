"""TF Serving's JSON: the bodies of predict, classify and regress. It follows `util/json_tensor.cc`."""

import binascii
import reprlib
from array import array
from base64 import b64decode
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import orjson
from pydantic_core import from_json
from tensorflow.core.example.example_pb2 import Example
from tensorflow_serving.apis.input_pb2 import Input

from widedeep.errors import listed
from widedeep.server.batching import Columns, Outputs
from widedeep.server.limits import check_rows, common_rows
from widedeep.server.refusal import Refusal
from widedeep.server.value_types import STRING, ValueType

Document = dict[str, Any]
_JSON_TYPES = {type(None): "Null", bool: "Boolean", dict: "Object", list: "Array", str: "String"}
_FEATURE_KINDS = {str: "bytes_list", dict: "bytes_list", float: "float_list", int: "int64_list", bool: "int64_list"}


def parse(body: bytes) -> Document:
    try:
        # Unlike orjson, this parser reads NaN, which is how a client sends a missing number.
        document = from_json(body, allow_inf_nan=True, cache_strings="keys")
    except ValueError as error:
        raise Refusal(f"JSON Parse error: {error}") from None
    if not isinstance(document, dict):
        raise Refusal(f"JSON Value: {reprlib.repr(document)} Is not object")
    if not isinstance(document.get("signature_name", ""), str):
        raise Refusal("'signature_name' key must be a string value.")
    return document


def read_columns(document: Document, inputs: Mapping[str, ValueType]) -> Columns:
    """The values of each input, from the row form (`instances`) or the columnar form (`inputs`)."""
    if ("instances" in document) == ("inputs" in document):
        raise Refusal("Expecting exactly one of the keys 'inputs' and 'instances'.")
    if "instances" in document:
        columns = _from_rows(_filled_list(document, "instances"), list(inputs))
    else:
        columns = _from_named(document["inputs"], list(inputs))
    return [_typed(name, kind, values) for (name, kind), values in zip(inputs.items(), columns, strict=True)]


def write_outputs(outputs: Outputs, row_form: bool) -> bytes:
    # Strings are the names of classes, which are text.
    plain = {name: _as_text(values) if values.dtype.hasobject else values for name, values in outputs.items()}
    answer: Any = plain
    if len(plain) == 1:
        [answer] = plain.values()
    elif row_form:
        answer = [dict(zip(plain, row, strict=True)) for row in zip(*plain.values(), strict=True)]
    return dumps({"predictions" if row_form else "outputs": answer})


def dumps(answer: Any) -> bytes:
    return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


def read_examples(document: Document, into: Input) -> None:
    examples = into.example_list.examples
    if "context" in document:
        _fill_example(document["context"], into.example_list_with_context.context)
        examples = into.example_list_with_context.examples
    for features in _filled_list(document, "examples"):
        _fill_example(features, examples.add())


def _as_text(values: np.ndarray) -> list[Any]:
    return np.char.decode(values.astype(bytes), "utf-8").tolist()


def _filled_list(document: Document, key: str) -> list[Any]:
    rows = document.get(key)
    if not isinstance(rows, list) or not rows:
        raise Refusal(f"Expecting '{key}' to be a list with at least one value.")
    check_rows(len(rows))
    return rows


def _is_base64(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("b64"), str)


def _from_rows(rows: list[Any], names: list[str]) -> Sequence[Sequence[Any]]:
    if len(names) == 1 and (not isinstance(rows[0], dict) or _is_base64(rows[0])):
        return [rows]
    try:
        if set(map(len, rows)) == {len(names)}:
            picked = map(itemgetter(*names), rows)
            return list(zip(*picked, strict=True)) if len(names) > 1 else [list(picked)]
    except (KeyError, TypeError):
        pass
    keys = set(names)
    number, row = next((n, row) for n, row in enumerate(rows) if not isinstance(row, dict) or row.keys() != keys)
    if not isinstance(row, dict):
        cause = f"Expecting an object with the keys {listed(names)} but got {reprlib.repr(row)}."
    elif unknown := sorted(row.keys() - keys):
        cause = f"JSON object: does not have named input: {listed(unknown)}. The inputs are {listed(names)}."
    else:
        cause = f'It lacks {listed(sorted(keys - row.keys()))}. Send "" for a missing string, NaN for a missing number.'
    raise Refusal(f"Failed to process element: {number} of 'instances' list. {cause}")


def _from_named(named: Any, names: list[str]) -> Sequence[Sequence[Any]]:
    if not isinstance(named, dict) or _is_base64(named):
        if len(names) > 1:
            raise Refusal(f"inputs is a plain value/list, but expecting an object with the keys {listed(names)}.")
        named = {names[0]: named}
    for name in names:
        if name not in named:
            raise Refusal(f"Missing named input: {name} in 'inputs' object.")
        if not isinstance(named[name], list):
            raise Refusal(f"Input {name!r} must be a list with a value a row, not {reprlib.repr(named[name])}.")
    common_rows({name: len(named[name]) for name in names})
    return [named[name] for name in names]


def _typed(name: str, kind: ValueType, values: Sequence[Any]) -> Sequence[Any]:
    found = set(map(type, values))
    if not found <= kind.json_types:
        row, value = next((row, value) for row, value in enumerate(values) if type(value) not in kind.json_types)
        missing = '""' if kind is STRING else "NaN"
        raise Refusal(
            f"Input {name!r}, row {row}: JSON Value: {reprlib.repr(value)} "
            f"Type: {_JSON_TYPES.get(type(value), 'Number')} is not of expected type: {kind.name}. "
            f"A missing one is {missing}."
        )
    if kind is STRING:
        return [_bytes(name, value) for value in values] if dict in found else values
    try:
        return array(kind.numpy.char, values)
    except OverflowError:
        raise Refusal(f"Input {name!r} has a number that is too big.") from None


def _bytes(name: str, value: str | dict[str, Any]) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if not _is_base64(value):
        raise Refusal(f"{name!r}: JSON Value: {reprlib.repr(value)} not formatted correctly for base64 data")
    text = "".join(value["b64"].split())  # TF Serving takes line breaks, and does without padding.
    try:
        return b64decode(text + "=" * (-len(text) % 4), validate=True)
    except (binascii.Error, ValueError):
        raise Refusal(f"{name!r}: Unable to base64 decode {reprlib.repr(text)}") from None


def _fill_example(features: Any, example: Example) -> None:
    if not isinstance(features, dict):
        raise Refusal(f"Example must be JSON object but got {reprlib.repr(features)}")
    for name, content in features.items():
        values, feature = content if isinstance(content, list) else [content], example.features.feature[name]
        kinds = {_FEATURE_KINDS.get(type(value), "") for value in values}
        if "" in kinds or len(kinds) > 1:
            raise Refusal(f"Feature: {name} must be strings, floats or integers, not {reprlib.repr(content)}")
        for kind in kinds:
            typed = [_bytes(name, v) if kind == "bytes_list" else v if kind == "float_list" else int(v) for v in values]
            try:
                getattr(feature, kind).value.extend(typed)
            except ValueError:
                raise Refusal(f"Feature: {name} has an integer that does not fit in int64.") from None
