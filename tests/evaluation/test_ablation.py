import json

import pytest

import widedeep
from tests.support import SETTINGS, cli, click_log, make_spec, write_project
from widedeep.cli.findings import print_ablation
from widedeep.evaluation.ablation import Ablation, Effect, variants
from widedeep.evaluation.summary import Difference
from widedeep.model.building import model_fields
from widedeep.preprocessing.layout import IdField, Layout


def test_the_command_tells_a_useful_cross_from_a_useless_one(tmp_path, capsys):
    """The deep tower sees neither city nor genre, so only their cross can learn what they do together."""
    wide = {"type": "categorical", "towers": ["wide"]}
    features = SETTINGS["features"] | {"city": wide, "genre": wide, "shop": wide}
    train, held = (click_log(rows, seed).assign(shop="one") for rows, seed in ((6000, 0), (4000, 1)))
    spec = write_project(tmp_path, train, held, features=features, crosses=[["city", "genre"], ["shop", "city"]])
    done = cli("ablate", spec, "--workdir", tmp_path / "work", "--crosses", "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    named = {variant["name"]: variant for variant in found["variants"]}
    assert list(named) == ["wide only", "deep only", "without city × genre", "without shop × city"]
    for name in ("deep only", "without city × genre"):
        assert named[name]["verdict"] == "a gain" and named[name]["clear"] and named[name]["difference_low"] > 0.02
        assert named[name]["difference"] == pytest.approx(found["auc"] - named[name]["auc"])
        assert len(named[name]["slices"]) == 7 and all(part["difference"] > 0 for part in named[name]["slices"])
    assert named["without shop × city"]["verdict"] == "not worth keeping"
    assert not list((tmp_path / "work").glob("serving/**/saved_model.pb"))
    assert len(list((tmp_path / "work").glob("artifacts/Transform/transform_graph/*"))) == 1

    result = widedeep.run(spec, tmp_path / "work")
    assert "Transform" in result.cached and result.metrics.auc == pytest.approx(found["auc"], abs=1e-4)
    print_ablation(Ablation(**found))
    assert "What city × genre adds" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("low", "difference", "high", "verdict", "clear"),
    [
        (0.001, 0.002, 0.003, "a gain", True),
        (-0.001, 0.001, 0.003, "a gain", False),
        (0.0005, 0.0007, 0.0009, "marginal", True),
        (0.0, 0.0004, 0.0008, "not worth keeping", False),
        (-0.03, -0.02, -0.01, "not worth keeping", True),
        (None, 0.1, None, "a gain", False),
        (None, None, None, None, False),
    ],
)
def test_verdicts_follow_the_rule_of_thumb(low, difference, high, verdict, clear):
    effect = Effect.of(Difference(rows=9, difference=difference, difference_low=low, difference_high=high))
    assert (effect.verdict, effect.clear) == (verdict, clear)


def test_each_variant_lacks_its_part_and_no_more():
    features = {"city": "categorical", "genre": "categorical", "slot": "position"}
    spec = make_spec(features=features, crosses=[["city", "genre"]], model={"kind": "dcn"})
    kinds = {"city": "token", "genre": "token", "slot": "position", "city × genre": "cross"}
    fields = [
        IdField(name=name, kind=kind, size=5, table=name, sources=name.split(" × ")) for name, kind in kinds.items()
    ]
    layout, found = Layout(fields=fields, numbers=[]), {}
    for variant in variants(spec, crosses=True, features=True):
        built = model_fields(variant.spec, layout, variant.without, {})
        wide, deep = ([field.name for field in built if getattr(field, key)] for key in ("wide", "dim"))
        found[variant.name] = (variant.spec.model.kind, wide, deep)
    assert found == {
        "wide only": ("wide", list(kinds), []),
        "deep only": ("dcn", ["slot"], ["city", "genre"]),
        "without city × genre": ("dcn", ["city", "genre", "slot"], ["city", "genre"]),
        "without city": ("dcn", ["genre", "slot"], ["genre"]),
        "without genre": ("dcn", ["city", "slot"], ["city"]),
        "without slot": ("dcn", ["city", "genre", "city × genre"], ["city", "genre"]),
    }
