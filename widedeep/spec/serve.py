"""Where and how a blessed model is pushed."""

from widedeep.spec.section import Section


class Serve(Section):
    """Where and how a blessed model is pushed."""
