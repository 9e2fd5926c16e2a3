"""Where the rows are."""

from widedeep.spec.dialect import Dialect
from widedeep.spec.section import Location


class Data(Dialect):
    """Where the rows are, and how to read them."""

    train: Location
    """The rows to learn from: a file, a folder or a glob."""
    eval: Location
    """The rows to judge the model on."""
