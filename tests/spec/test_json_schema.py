import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support import SETTINGS, cli, make_spec
from widedeep.errors import InputError
from widedeep.spec.json_schema import json_schema
from widedeep.spec.reference import reference_page

ROOT = Path(__file__).parents[2]
SCHEMA = jsonschema.Draft202012Validator(json_schema())


def settings(text):
    changes = yaml.safe_load(text)
    return changes | {"features": SETTINGS["features"] | changes.get("features", {})}


@pytest.mark.parametrize(
    "text",
    [
        "label: {column: click, positive: 1}",
        "label: {column: click, positive: ['>50K', '>50K.']}",
        "weight: w",
        "model: dcn",
        "train: {wide: sgd, deep: {optimizer: adam, learning_rate: 0.01}}",
        "data: {path: logs, split: 0.2, missing: '?', skip_lines: 1}",
        "crosses: [[city, genre], {of: [user, price], buckets: 1000}]",
        "evaluate: {slices: [city, [city, genre]]}",
        "features: {t: timestamp, p: position, apps: {type: list, share: genre, towers: deep}}",
        "features: {a: {type: categorical, pretrained: v.csv}, b: {type: list, pretrained: {file: v, frozen: true}}}",
    ],
)
def test_the_schema_accepts_short_forms_and_what_they_expand_to(text):
    SCHEMA.validate(SETTINGS | settings(text))
    SCHEMA.validate(make_spec(**settings(text)).model_dump(mode="json"))


@pytest.mark.parametrize(
    "text",
    [
        "modle: dcn",
        "model: transformer",
        "label: {positive: a}",
        "crosses: [[city]]",
        "features: {a: categorial}",
        "features: {a: {min_count: 2}}",
        "features: {a: {type: numeric, min_count: 2}}",
        "features: {a: {type: numeric, buckets: 1}}",
        "features: {a: {type: list, towers: tall}}",
    ],
)
def test_the_schema_refuses_what_the_loader_does(text):
    assert not SCHEMA.is_valid(SETTINGS | settings(text))
    with pytest.raises(InputError):
        make_spec(**settings(text))


@pytest.mark.parametrize("file", ["widedeep/demo/census.yaml", "benchmarks/clicks.yaml"])
def test_the_shipped_specs_are_valid(file):
    SCHEMA.validate(yaml.safe_load((ROOT / file).read_text()))


def test_the_command_prints_a_valid_schema():
    printed = json.loads(cli("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(printed)
    assert printed["required"] == ["name", "data", "label", "features"]


def test_the_reference_explains_every_key():
    keys = re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", reference_page(), re.MULTILINE)
    assert {"name", "hash_buckets", "serve_as", "min_auc"} <= {key for key, _ in keys}
    assert [key for key, meaning in keys if not meaning] == []


def test_the_committed_reference_is_current():
    assert (ROOT / "docs/spec.md").read_text(encoding="utf-8") == reference_page(), "run `make docs`"
