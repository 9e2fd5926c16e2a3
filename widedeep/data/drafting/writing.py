"""YAML with comments, in which names and values from the data stay text."""

import re
import sys
from typing import Any

import yaml

_COMMENT_COLUMN = 44


def flow(value: Any) -> str:
    """A value on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if not isinstance(value, str):
        return repr(value)
    # Quoted unless every YAML reader takes it for text: `no` and `007` are not.
    if re.fullmatch(r"[A-Za-z_./][\w./-]*", value, re.ASCII) and yaml.safe_load(f"[{value}]") == [value]:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")


def entry(key: str, value: Any, comment: str = "", depth: int = 0) -> str:
    return commented(f"{'  ' * depth}{flow(key)}: {flow(value)}", comment)


def commented(line: str, comment: str) -> str:
    """`comment` must be one line: pass any text from the data through `flow`."""
    return f"{line:<{_COMMENT_COLUMN}}  # {comment}" if comment else line
