"""A search over the model's settings, judged on rows held out of train and never on eval."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from upath import UPath

from widedeep import progress
from widedeep.errors import InputError
from widedeep.model.optimizers import learning_rate
from widedeep.model.pretrained import pretrained_files
from widedeep.model.training import train
from widedeep.preprocessing.layout import Layout
from widedeep.spec import Spec

HIDDEN = {"64": [64], "128-64": [128, 64], "256-128-64": [256, 128, 64], "512-256": [512, 256]}


@dataclass(frozen=True)
class Tuned:
    best: Spec
    trials: int
    """With those of earlier calls."""
    held_out_loss: float
    untuned_held_out_loss: float


def tune(
    spec: Spec, examples: UPath, transform: UPath, folder: Path, trials: int | None, seconds: float | None
) -> Tuned:
    """Run up to `trials` more trials, starting none after `seconds`. Trial 0 is the spec as it stands."""
    folder.mkdir(exist_ok=True)
    searched = hashlib.sha256(f"{examples}\n{spec.to_json('model', 'train')}".encode()).hexdigest()[:16]
    storage = JournalStorage(JournalFileBackend(str(folder / f"{searched}.log")))
    study = optuna.create_study(storage=storage, study_name=spec.name, load_if_exists=True)
    study.sampler = optuna.samplers.TPESampler(seed=spec.train.seed + len(study.trials))
    layout = Layout.load(transform)

    def held_out_loss(trial: optuna.Trial) -> float:
        untuned = not _finished(study)
        changes = {} if untuned else _suggest(trial, spec)
        trial.set_user_attr("changes", changes)
        progress.listener().step_started(f"Trial {len(_finished(study)) + 1}")
        try:
            _, history = train(_changed(spec, changes), examples, layout, transform=transform)
        except InputError:
            if untuned:
                raise
            return math.inf  # It diverged, or did not fit in memory.
        return history.best.held_out_loss

    study.optimize(held_out_loss, trials, seconds)
    finished = _finished(study)
    best = _changed(spec, study.best_trial.user_attrs["changes"])
    return Tuned(best, len(finished), study.best_value, finished[0].values[0])


def _suggest(trial: optuna.Trial, spec: Spec) -> dict[str, Any]:
    """The keys to change, by their dotted names."""
    parts = ["wide"] * ("wide" in spec.model.towers) + ["embeddings", "deep"] * ("deep" in spec.model.towers)
    changes: dict[str, Any] = {}
    for part in parts:
        rate = learning_rate(spec.train, part) * trial.suggest_float(f"{part} rate", 0.2, 5, log=True)
        changes[f"train.{part}.learning_rate"] = float(f"{rate:.2g}")
    changes["train.batch_size"] = trial.suggest_categorical("batch size", [64, 128, 256, 512, 1024, 2048])
    if "deep" in parts:
        changes["model.hidden"] = HIDDEN[trial.suggest_categorical("hidden", list(HIDDEN))]
        changes["model.dropout"] = round(trial.suggest_float("dropout", 0, 0.4, step=0.1), 1)
        changes["train.embeddings.l2"] = trial.suggest_categorical("embeddings l2", [0.0, 1e-5, 1e-4, 1e-3])
        if not pretrained_files(spec):
            changes["model.dim"] = trial.suggest_categorical("dim", [4, 8, 16, 32])
    return changes


def _changed(spec: Spec, changes: dict[str, Any]) -> Spec:
    settings = spec.model_dump(exclude_unset=True, exclude_none=True)
    for name, value in changes.items():
        *sections, key = name.split(".")
        section = settings
        for part in sections:
            section = section.setdefault(part, {})
        section[key] = value
    return Spec.model_validate(settings)


def _finished(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    return study.get_trials(deepcopy=False, states=[optuna.trial.TrialState.COMPLETE])
