import pytest

from widedeep import InputError
from widedeep.spec import Spec, load_spec

GOOD = "name: m\ndata: {train: a, eval: b}\nlabel: click\nfeatures:\n  city: categorical\n  price: numeric\n"


def load(tmp_path, text):
    (tmp_path / "spec.yaml").write_text(text)
    return load_spec(tmp_path / "spec.yaml")


def test_paths_are_relative_to_the_spec(tmp_path):
    assert load(tmp_path, GOOD).data.train == str(tmp_path / "a")


def test_words_that_yaml_takes_for_booleans_stay_text(tmp_path):
    spec = load(tmp_path, GOOD.replace("click", "{column: on, positive: yes}") + "  no: categorical\n  007: numeric\n")
    assert (spec.label.column, spec.label.positive) == ("on", ["yes"])
    assert list(spec.features)[2:] == ["no", "007"]


def test_a_step_is_given_only_its_sections(tmp_path):
    spec = load(tmp_path, GOOD + "model: {dim: 3}\ntrain: {seed: 9}\n")
    given = Spec.model_validate_json(spec.to_json("model"))
    assert (given.model.dim, given.train.seed, given.features) == (3, 0, spec.features)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("modle: {}", "line 7, column 1: modle: unknown key. Did you mean 'model'?"),
        ("  age: {type: numeric, bukets: 3}", "line 7, column 24: features.age.bukets: unknown key. Did you mean"),
        ("  age: numerc", "line 7, column 3: features.age: unknown type 'numerc'. Did you mean 'numeric'?"),
        ("  age:", "features.age: needs a type"),
        ("  age: {type: numeric, boundaries: [2, 1]}", "must rise"),
        ("  city: numeric", "line 7, column 3: not valid YAML: 'city' is given twice"),
        ("  click: numeric", "this column is the label"),
        ("crosses: [[city, prize]]", "crosses.0: 'prize' is not a feature. Did you mean 'price'?"),
        ("train: {epochs: many}", "train.epochs: should be a valid integer"),
        ("train: [", "not valid YAML"),
    ],
)
def test_a_mistake_names_its_place_and_remedy(tmp_path, addition, message):
    with pytest.raises(InputError) as error:
        load(tmp_path, GOOD + addition)
    assert message in str(error.value)
