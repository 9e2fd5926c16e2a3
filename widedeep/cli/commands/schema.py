"""`widedeep schema`."""

import json
from typing import Annotated

import typer


def schema(
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference of every key instead.")] = False,
) -> None:
    """Print the spec's JSON Schema, for completion in an editor."""
    from widedeep.spec.json_schema import json_schema
    from widedeep.spec.reference import reference_page

    print(reference_page().rstrip() if markdown else json.dumps(json_schema(), indent=2))
