"""A small click log with known effects, and ways to run the product on it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import yaml

from widedeep.spec import load_spec

SETTINGS = {
    "name": "clicks",
    "data": {"train": "train.csv", "eval": "eval.csv"},
    "label": "click",
    "features": {
        "user": "categorical",
        "city": "categorical",
        "genre": "categorical",
        "price": {"type": "numeric", "buckets": 8},
    },
    "crosses": [["city", "genre"], ["genre", "price"]],
    "model": {"dim": 4, "hidden": [16]},
    "train": {"epochs": 3},
    "evaluate": {"slices": ["city", "device"]},
}


def click_log(rows, seed=0):
    """Clicks depend on the user, the price, and a city × genre effect that only a cross or an MLP can learn."""
    rng = np.random.default_rng(seed)
    user, city, genre = rng.integers(0, 50, rows), rng.integers(0, 4, rows), rng.integers(0, 4, rows)
    price = np.round(rng.lognormal(2, 1, rows), 2)
    logit = np.sin(user) + 2.0 * (city == genre) - 0.7 * np.log(price + 0.01)
    return pd.DataFrame(
        {
            "click": (rng.random(rows) < 1 / (1 + np.exp(-logit))).astype(int),
            "user": [f"u{number}" for number in user],
            "city": np.array(["Lyon", "Oslo", "東京", "Windhoek"])[city],
            "genre": np.array(["games", "news", "music", "maps"])[genre],
            "price": np.where(rng.random(rows) < 0.05, np.nan, price),
            "device": rng.choice(["phone", "tv", ""], rows),
        }
    )


def write_project(folder, train=None, eval=None, **settings):
    """Write both splits and a spec, whose sections `settings` replace. Returns the spec's path."""
    folder.mkdir(parents=True, exist_ok=True)
    (click_log(6000) if train is None else train).to_csv(folder / "train.csv", index=False)
    (click_log(2000, seed=1) if eval is None else eval).to_csv(folder / "eval.csv", index=False)
    (folder / "spec.yaml").write_text(yaml.safe_dump(SETTINGS | settings, sort_keys=False))
    return folder / "spec.yaml"


def make_spec(**settings):
    return load_spec(SETTINGS | settings)


def cli(*arguments, **options):
    """Run the real command in a process of its own."""
    command = [sys.executable, "-m", "widedeep", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
