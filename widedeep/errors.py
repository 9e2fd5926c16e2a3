"""The one error that is the user's to fix."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """The spec, the data or the call is wrong. The message names the place, the cause and the remedy."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests the known name nearest to `name`, or else lists some."""
    names = list(known)
    if nearest := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from {listed(names)}."


def listed(values: Iterable[object], limit: int = 20) -> str:
    """The values, quoted and shortened for a message."""
    shown = [repr(value)[:60] for value in values]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit:,} more" if len(shown) > limit else "")
