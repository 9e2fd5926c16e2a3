"""Which column of a file a name in the spec means."""

import unicodedata
from collections.abc import Iterable


def folded(name: str) -> str:
    """The same for names that differ only in padding, letter case or how an accent is stored."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """The present name that each wanted one means, if any. An exact match comes first, so `a` and `A` can differ."""
    asked, names = dict.fromkeys(wanted), dict.fromkeys(present)
    if asked.keys() <= names.keys():
        return {name: name for name in asked}
    loose = {folded(name): name for name in reversed(names)}
    loose |= {folded(name): name for name in reversed(names) if name not in asked}
    matches = {name: name if name in names else loose.get(folded(name)) for name in asked}
    return {name: match for name, match in matches.items() if match is not None}
