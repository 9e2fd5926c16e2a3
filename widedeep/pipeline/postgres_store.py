"""ML Metadata's PostgreSQL driver misquotes any text with a backslash, which JSON is full of. This sends it none."""

from typing import Any

from ml_metadata import MetadataStore

_STAND_IN = "\ufdd0"  # A noncharacter: Unicode keeps it for such internal use.


class PostgresStore(MetadataStore):
    def _call(self, method_name: str, request: Any, response: Any, *more: Any, **options: Any) -> Any:
        _replace(request, "\\", _STAND_IN)
        outcome = super()._call(method_name, request, response, *more, **options)
        _replace(response, _STAND_IN, "\\")
        return outcome


def _replace(message: Any, old: str, new: str) -> None:
    """In the texts of a protocol buffer, at any depth."""
    for field, value in message.ListFields():
        if isinstance(value, str):
            if old in value:
                setattr(message, field.name, value.replace(old, new))
        elif field.message_type:
            is_map = field.message_type.GetOptions().map_entry
            for inner in value.values() if is_map else [value] if hasattr(value, "ListFields") else value:
                if hasattr(inner, "ListFields"):
                    _replace(inner, old, new)
