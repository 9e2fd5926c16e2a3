"""What each part of a model adds: it is trained with and without the part, and both score the eval rows."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from pydantic import BaseModel
from upath import UPath

from widedeep import progress
from widedeep.data.examples import Shard, shards
from widedeep.engine import Engine
from widedeep.evaluation.differences import paired_differences
from widedeep.evaluation.eval_rows import read_eval_rows
from widedeep.evaluation.summary import Difference
from widedeep.model.building import model_fields
from widedeep.model.scoring import score_rows
from widedeep.model.training import train
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.transformed import read_rows
from widedeep.spec import Spec
from widedeep.spec.features import Position

GAIN, NOT_WORTH_KEEPING = 0.001, 0.0005
"""The rule of thumb of CTR prediction, in AUC."""


class Effect(BaseModel):
    """What a part adds on some rows. Figures are None where the AUC is undefined."""

    rows: int
    auc: float | None
    """Without the part."""
    full_auc: float | None
    difference: float | None
    """`full_auc` minus `auc`, with its paired 95% interval."""
    difference_low: float | None
    difference_high: float | None
    verdict: Literal["a gain", "marginal", "not worth keeping"] | None
    """By the rule of thumb."""
    clear: bool
    """Whether the whole interval has that verdict."""

    @classmethod
    def of(cls, found: Difference) -> "Effect":
        verdict = _verdict(found.difference)
        return cls(
            auc=found.baseline_auc,
            full_auc=found.auc,
            verdict=verdict,
            clear=verdict is not None and _verdict(found.difference_low) == _verdict(found.difference_high) == verdict,
            **found.model_dump(include={"rows", "difference", "difference_low", "difference_high"}),
        )


class SliceEffect(Effect):
    slice: dict[str, str]


class VariantEffect(Effect):
    name: str
    """`wide only`, `deep only` or `without NAME`."""
    part: str
    """What it lacks."""
    slices: list[SliceEffect]


class Ablation(BaseModel):
    auc: float | None
    """With both towers, and every feature and cross."""
    variants: list[VariantEffect]
    skipped: list[str]
    """The variants that would have no input."""


@dataclass(frozen=True)
class Variant:
    name: str
    part: str
    spec: Spec
    without: frozenset[str] = frozenset()


def ablate(
    spec: Spec, examples: UPath, transform: UPath, transformed: UPath, crosses: bool, features: bool
) -> Ablation:
    """Every variant has the spec's seed and starts afresh."""
    layout = Layout.load(transform)
    full = spec if len(spec.model.towers) == 2 else _of_kind(spec, "wide_deep")
    rows = read_eval_rows(spec, examples, layout, Engine())
    full_scores = _train_and_score(Variant("both towers", "", full), layout, transform, transformed)
    effects, skipped = [], []
    for variant in variants(full, crosses, features):
        if not any(field.wide or field.dim for field in model_fields(variant.spec, layout, variant.without, {})):
            skipped.append(variant.name)
            continue
        overall, slices = paired_differences(
            rows, full_scores, _train_and_score(variant, layout, transform, transformed)
        )
        sliced = [SliceEffect(slice=part.slice, **dict(Effect.of(part))) for part in slices]
        effects.append(VariantEffect(name=variant.name, part=variant.part, slices=sliced, **dict(Effect.of(overall))))
    return Ablation(auc=effects[0].full_auc, variants=effects, skipped=skipped)


def variants(full: Spec, crosses: bool, features: bool) -> Iterator[Variant]:
    yield Variant("wide only", "the deep tower", _of_kind(full, "wide"))

    # The kind stays, so that DCN keeps its cross layers. So does a position, whose effect is neither tower's merit.
    deep = {
        name: feature.model_copy(update={"towers": ["deep"]})
        for name, feature in full.features.items()
        if "deep" in feature.towers
    }
    cross_names = [cross.name for cross in full.crosses]
    left_out = {*full.features, *cross_names} - {*deep, *full.features_of(Position)}
    deep_only = full.model_copy(update={"features": full.features | deep})
    yield Variant("deep only", "the wide tower", deep_only, frozenset(left_out))

    for name in cross_names * crosses + list(full.features) * features:
        yield Variant(f"without {name}", name, full, frozenset([name]))


def _of_kind(spec: Spec, kind: str) -> Spec:
    return spec.model_copy(update={"model": spec.model.model_copy(update={"kind": kind})})


def _train_and_score(variant: Variant, layout: Layout, transform: UPath, transformed: UPath) -> np.ndarray:
    started = time.perf_counter()
    progress.listener().step_started(variant.name)
    model, _ = train(variant.spec, transformed, layout, variant.without, transform=transform)
    parts = Engine().map_reduce("Score", partial(_score, model, layout), shards(transformed, "eval"))
    progress.listener().step_finished(variant.name, time.perf_counter() - started, cached=False)
    return np.concatenate([parts[index] for index in sorted(parts)])


def _score(model: WideDeep, layout: Layout, shard: Shard) -> dict[int, np.ndarray]:
    return {shard.index: score_rows(model, read_rows(shard, layout, weighted=False))}


def _verdict(difference: float | None) -> Literal["a gain", "marginal", "not worth keeping"] | None:
    if difference is None:
        return None
    return "a gain" if difference >= GAIN else "not worth keeping" if difference < NOT_WORTH_KEEPING else "marginal"
