"""What a request to an exported model holds. Imports no TensorFlow."""

from widedeep.data.columns import feature_columns
from widedeep.spec import Spec
from widedeep.spec.column_types import ColumnType
from widedeep.spec.features import Position

SERVING_DEFAULT, AS_SHOWN = "serving_default", "as_shown"
SCORE = "score"


def request_columns(spec: Spec, as_shown: bool = False) -> dict[str, ColumnType]:
    """The features but for the position, which only `as_shown` takes."""
    held = {} if as_shown else spec.features_of(Position)
    return {name: kind for name, kind in feature_columns(spec).items() if name not in held}
