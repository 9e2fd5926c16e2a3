"""Where ML Metadata keeps lineage and the cache."""

from widedeep.spec.section import Section


class Metadata(Section):
    """Where ML Metadata keeps lineage and the cache."""
