"""The spec's reference page, made from its JSON Schema."""

import json
from typing import Any

from widedeep.spec.json_schema import TEXT_TYPES, json_schema

Schema = dict[str, Any]

_PREFACE = """\
# The spec

Every key of the YAML file. This page is made from the code by `make docs`; edit the docstrings in `widedeep/spec/`.

Paths are relative to the spec file. Text stays as typed, so `007` and `no` need no quotes. Where a list of texts is
expected, a single one may stand alone. A feature's type alone, as in `city: categorical`, stands for `{type: TYPE}`.
An unknown key is an error.

For completion and checks in an editor, run `widedeep schema > spec.schema.json` and start the spec with:

```yaml
# yaml-language-server: $schema=spec.schema.json
```
"""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_WORDS = {"integer": "integer", "number": "number", "boolean": "`true` or `false`"}


def reference_page() -> str:
    schema = json_schema()
    page = _Page(schema["$defs"])
    page.add("Top level", "", schema)
    return "\n".join([_PREFACE, *page.sections.values()])


class _Page:
    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._headings: dict[str, str] = {}
        self.sections: dict[str, str] = {}

    def add(self, heading: str, path: str, schema: Schema) -> None:
        self.sections[heading] = ""  # Its place comes before those of the sections that its keys lead to.
        lines = [f"## {heading}", "", _one_line(schema.get("description", "")), ""]
        lines += ["| key | value | default | meaning |", "|---|---|---|---|"]
        for key, entry in schema["properties"].items():
            if "const" not in entry:
                default = "required" if key in schema.get("required", []) else _default(entry.get("default"))
                value = self._value(entry, f"{path}.{key}".lstrip("."))
                # Pydantic leaves out a description that repeats its section's.
                described = self._definitions.get(entry.get("$ref", "").rpartition("/")[2], {}) | entry
                cells = [f"`{key}`", value, default, _one_line(described.get("description", ""))]
                lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
        self.sections[heading] = "\n".join([*lines, ""])

    def _value(self, schema: Schema, path: str) -> str:
        if "$ref" in schema:
            return self._link(schema["$ref"].rpartition("/")[2], path)
        if "anyOf" in schema:
            choices = [choice for choice in schema["anyOf"] if choice.get("type") != "null"]
            return ", ".join(self._value(one, path) for one in (choices if "required" in schema else choices[-1:]))
        if "enum" in schema:
            return ", ".join(f"`{value}`" for value in schema["enum"])
        if schema["type"] == "array":
            return f"list of {self._value(schema['items'], path)}".replace("of list ", "of lists ")
        if schema["type"] == "object":
            return f"names, each with {self._value(schema['additionalProperties'], f'{path}.NAME')}"
        bounds = [f"{sign} {schema[word]:,}" for word, sign in _BOUNDS.items() if word in schema]
        return f"{'text' if schema['type'] == TEXT_TYPES else _WORDS[schema['type']]} {', '.join(bounds)}".strip()

    def _link(self, name: str, path: str) -> str:
        """To the section of a definition, which is added where it is first used."""
        long = self._definitions[name].get("anyOf", [self._definitions[name]])[-1]
        tag = long["properties"].get("type", {}).get("const")
        if name not in self._headings:
            self._headings[name] = f"`{path}: {tag}`" if tag else f"`{path}`"
            self.add(self._headings[name], path, long)
        anchor = "".join(letter for letter in self._headings[name].lower() if letter.isalnum() or letter in " _-")
        return f"[{f'`{tag}`' if tag else 'keys'}](#{anchor.replace(' ', '-')})"


def _default(value: Any) -> str:
    if value is None or value == [] or isinstance(value, dict):
        return ""
    return f"`{json.dumps(value)}`".replace('"', "")


def _one_line(text: str) -> str:
    return " ".join(text.split())
