"""From a `Spec` back to a YAML file."""

import os
from pathlib import Path
from typing import Any

import yaml

from widedeep.spec.root import Spec


def spec_text(spec: Spec, was_in: Path, will_be_in: Path) -> str:
    """The keys that were set. Paths under the old spec's folder stay relative, now to the new one's."""

    def relocated(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: relocated(item) for key, item in value.items()}
        if isinstance(value, str) and Path(value).is_relative_to(was_in):
            return os.path.relpath(value, will_be_in)
        return value

    settings = relocated(spec.model_dump(mode="json", exclude_unset=True, exclude_none=True))
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
