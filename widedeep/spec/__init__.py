"""The YAML file as pydantic models: the only source of settings."""

from widedeep.spec.loading import SpecSource, load_spec
from widedeep.spec.root import Spec

__all__ = ["Spec", "SpecSource", "load_spec"]
