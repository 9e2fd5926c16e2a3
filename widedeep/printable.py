"""Makes text from the data safe to show."""


def printable(text: str) -> str:
    """The text, with what a terminal would act on, or a reader could not see, spelled out."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
