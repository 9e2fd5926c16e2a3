"""The spec's JSON Schema, for editors. Short forms are found by trying the code that expands them."""

from collections.abc import Callable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from widedeep.spec.root import Spec

TEXT_TYPES = ["string", "number", "boolean"]
"""The spec keeps `007` and `no` as text, but an editor's YAML parser does not."""


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_WithShortForms)
    return {"$schema": _WithShortForms.schema_dialect} | schema | {"title": "widedeep spec"}


class _WithShortForms(GenerateJsonSchema):
    """Wherever there is a short form, the long one is the last of an `anyOf`."""

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return super().str_schema(schema) | {"type": TEXT_TYPES}

    def model_schema(self, schema: Any) -> dict[str, Any]:
        """`label: click` for `label: {column: click}`."""
        long = super().model_schema(schema)
        expansions = [_tried(schema["cls"].expand, short) for short in ("text", ["text"])]
        keys = [next(iter(expanded)) for expanded in expansions if isinstance(expanded, dict)]
        if not keys:
            return long
        shorts = [{word: value for word, value in long["properties"][key].items() if word != "default"} for key in keys]
        return {"description": long.get("description", ""), "anyOf": [*shorts, long]}

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        """`missing: "?"` for `missing: ["?"]`."""
        long = super().function_before_schema(schema)
        if long.get("type") == "array" and _tried(schema["function"]["function"], "text") == ["text"]:
            return {"anyOf": [long["items"], long]}
        return long

    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        """`city: categorical` for `city: {type: categorical}`."""
        tag, choices = schema["discriminator"], schema["choices"]
        long = {"type": "object", "required": [tag], "anyOf": [self.generate_inner(one) for one in choices.values()]}
        return {"anyOf": [{"enum": list(choices)}, long]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value


def _tried(expand: Callable[[Any], Any], short: Any) -> Any:
    try:
        return expand(short)
    except ValueError:
        return None
