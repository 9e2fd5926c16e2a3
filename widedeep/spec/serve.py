"""Where and how a blessed model is pushed."""

from typing import TYPE_CHECKING

from pydantic import field_validator

from widedeep.spec.features import Position
from widedeep.spec.section import Location, Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec

CANARY_SUFFIX = "-canary"


class Serve(Section):
    """Where and how a blessed model is pushed."""

    folder: Location | None = None
    """The folder or object store URL to push to. By default `serving` in the work folder."""
    base_path: str | None = None
    """Where TF Serving will see the numbered versions, such as `/models/clicks`. By default `FOLDER/NAME`."""
    canary: bool = False
    """List a blessed model as `NAME-canary`, where it waits for `widedeep promote`."""
    allow_older_data: bool = False
    """Let a backfill replace a version that was trained on later days."""

    @field_validator("base_path")
    @classmethod
    def _absolute(cls, path: str | None) -> str | None:
        if path is not None and "://" not in path and not (path.startswith("/") and path.strip("/")):
            raise mistake(f"TF Serving needs an absolute path or a URL, such as /models/clicks. Got {path!r}.")
        return path

    def check(self, spec: "Spec") -> None:
        if spec.name.endswith(CANARY_SUFFIX):
            raise mistake(f"the ending {CANARY_SUFFIX!r} is kept for canaries. Set serve.canary instead.", "name")
        if len(spec.features_of(Position)) == len(spec.features):
            raise mistake(
                "a request carries no position, so there would be nothing to score. Add a feature.", "features"
            )
