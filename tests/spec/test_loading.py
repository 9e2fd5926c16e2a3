import json

import pytest
import yaml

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


def test_null_after_a_key_is_the_default_and_elsewhere_a_word(tmp_path):
    text = GOOD.replace("eval: b", "eval: b, columns: null, missing: [null, ~]") + "  ~: numeric\nweight: ~\nmodel:\n"
    spec = load(tmp_path, text.replace("click", "{column: 'null', positive: null}"))
    assert (spec.data.columns, spec.weight, spec.label.positive, spec.model) == (
        None,
        None,
        None,
        load(tmp_path, GOOD).model,
    )
    assert (spec.data.missing, spec.label.column, list(spec.features)[-1]) == (["null", "~"], "null", "~")


def test_aliases_and_merge_keys(tmp_path):
    spec = load(
        tmp_path,
        GOOD + "  a: &id {type: categorical, dim: 4, min_count: 9}\n  b: *id\n"
        "  c: {dim: 8, <<: [{min_count: 3}, *id]}\n  '<<': numeric\n",
    )
    assert [(spec.features[name].dim, spec.features[name].min_count) for name in "abc"] == [(4, 9), (4, 9), (8, 3)]
    assert "<<" in spec.features


@pytest.mark.parametrize(
    "content",
    [
        GOOD.replace("  ", "\t").encode(),
        GOOD.replace(": ", ":\t").replace("m\n", "m\t# a note\n").encode(),
        GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        f"---\n{GOOD}---\n".encode(),
        json.dumps(yaml.safe_load(GOOD), indent="\t").encode(),
    ],
    ids=["tabs to indent", "tabs between", "notepad", "powershell", "document marks", "json"],
)
def test_a_spec_as_editors_save_it(tmp_path, content):
    (tmp_path / "saved.yaml").write_bytes(content)
    assert load_spec(tmp_path / "saved.yaml") == load(tmp_path, GOOD)


def test_a_mapping_may_hold_numbers_for_texts():
    settings = yaml.safe_load(GOOD) | {"label": {"column": "stars", "positive": [4, 5]}}
    assert load_spec(settings).label.positive == ["4", "5"]


REFUSED = {
    "tabs among spaces": ("\tage: numeric", "Indent with spaces, not tabs."),
    "size": ("#" * (4 << 20), "is over 4 MiB, the limit for a spec"),
    "depth": ("a: " + "[" * 900, "line 7, column 36: nested more than 32 levels"),
    "depth by alias": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(999)),
        "more than 32 levels",
    ),
    "values by alias": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20)),
        "with its aliases written out",
    ),
    "text by alias": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 50}]", "with its aliases written out"),
    "alias inside itself": ("crosses: &all [*all]", "line 7, column 16: no &all ends before this"),
    "tag": ("model: !!python/object/apply:os.getcwd []", "a spec takes no tag"),
    "merge of text": ("model: {<<: x}", "<< takes keys with values"),
    "list as a key": ("[a]: 1", "a key must be text"),
    "second document": ("---\nname: n", "line 8, column 1: a second document"),
}


@pytest.mark.parametrize(("addition", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_no_spec_is_refused(tmp_path, addition, message):
    with pytest.raises(InputError) as error:
        load(tmp_path, GOOD + addition)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("encoding: zip", "unknown encoding"),
        ("separator: '::'", "one ASCII character"),
        ("time_format: iso", "day_first"),
    ],
)
def test_a_dialect_is_checked(tmp_path, key, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, GOOD.replace("eval: b", f"eval: b, {key}"))
