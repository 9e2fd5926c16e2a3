"""How the page writes figures and text from the data."""

from widedeep.printable import printable

UNDEFINED = "–"
MAX_TEXT = 200


def figure(value: float | None, style: str = ".4f") -> str:
    return UNDEFINED if value is None else format(value, style).replace("-", "−")


def interval(low: float | None, high: float | None, style: str = ".4f") -> str:
    return UNDEFINED if low is None or high is None else f"{figure(low, style)} to {figure(high, style)}"


def shortened(text: str, limit: int = MAX_TEXT) -> str:
    """On one line, and cut in the middle: long IDs and URLs tend to differ at their ends."""
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) + 1 :]}"
