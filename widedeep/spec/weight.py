"""How much each row counts."""

from widedeep.spec.section import Section


class Weight(Section):
    """How much each row counts."""
