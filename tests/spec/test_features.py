import pytest

from tests.support import make_spec
from widedeep.errors import InputError
from widedeep.spec import Spec
from widedeep.spec.features import without_model_keys

FEATURES = {"city": "categorical", "genre": "categorical", "price": "numeric", "at": "timestamp", "apps": "list"}


def spec_with(features=None, crosses=()):
    return make_spec(features=FEATURES | (features or {}), crosses=list(crosses))


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ({"type": "position", "towers": ["wide", "deep"]}, "x.towers: a position cannot be in the deep tower"),
        ({"type": "numeric", "towers": []}, "x.towers"),
        ({"type": "list", "share": "gnere"}, "x.share: .* Did you mean 'genre'"),
        ({"type": "list", "share": "price"}, "'price' is not a categorical or list feature"),
        ({"type": "list", "share": "x"}, "'x' is not .* with a table of its own"),
        ({"type": "list", "share": "genre", "dim": 3}, "x.dim: the table belongs to 'genre'"),
        ({"type": "categorical", "hash_buckets": 9, "pretrained": "v.csv"}, "Remove hash_buckets"),
        ({"type": "numeric", "boundaries": [2, 1]}, "must rise"),
        ({"type": "numeric", "boundaries": [1], "buckets": 4}, "not both"),
    ],
)
def test_a_wrong_feature_is_named_with_a_remedy(feature, message):
    with pytest.raises(InputError, match=message):
        spec_with({"x": feature})


@pytest.mark.parametrize(
    ("crosses", "message"),
    [
        ([["city", "gnere"]], "'gnere' is not a feature. Did you mean 'genre'"),
        ([["city", "at_hour"]], "Did you mean 'at.hour'"),
        ([["city", "city"]], "crossed with itself"),
        ([["at", "at.hour"]], "crossed with itself"),
        ([["city", "at"], ["at.weekday", "city", "at.hour"]], "listed twice"),
        ([["apps", "long"]], "100,000 keys a row"),
    ],
)
def test_a_wrong_cross_is_named_with_a_remedy(crosses, message):
    with pytest.raises(InputError, match=message):
        spec_with({"long": {"type": "list", "max_length": 1000}}, crosses)


def test_a_feature_cannot_take_the_name_of_a_field():
    with pytest.raises(InputError, match="'at' gives a field of this name"):
        spec_with({"at.hour": "numeric"})


def test_every_type_survives_json():
    spec = spec_with({"p": "position", "seen": {"type": "list", "share": "genre"}}, [["at.hour", "seen"]])
    assert Spec.model_validate_json(spec.model_dump_json()) == spec


def test_keys_that_only_the_model_reads_do_not_reach_the_data_steps():
    plain = without_model_keys(spec_with()).to_json()
    city = {"type": "categorical", "dim": 3, "towers": "deep", "pretrained": "v.csv", "drift": False}
    assert without_model_keys(spec_with({"city": city})).to_json() == plain
    assert without_model_keys(spec_with({"city": city | {"min_count": 5}})).to_json() != plain
