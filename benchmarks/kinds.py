"""AUC and training speed of each model kind with default settings, beside the peers, on a million-row click log."""

import argparse
import shutil
import tempfile
from pathlib import Path

import pandas as pd
import yaml

import widedeep
from benchmarks.measuring import WORK, click_log
from benchmarks.peers import run_peer

KINDS = ["wide_deep", "wide", "deep", "deepfm", "dcn", "dcn_mix", "autoint"]


def run(log: Path, workdir: str, features: dict | None = None, **sections: object) -> widedeep.Result:
    settings = yaml.safe_load((log / "clicks.yaml").read_text())
    settings |= {"data": {split: str(log / split) for split in ("train", "eval")}, "model": {}, "train": {}} | sections
    settings["features"] |= features or {}
    shutil.rmtree(Path(workdir, "serving"), ignore_errors=True)  # No baseline, but the data steps stay cached.
    return widedeep.run(settings, workdir, force=True)


def served_scores(log: Path, workdir: str, features: dict | None = None, **sections: object) -> pd.DataFrame:
    rows = pd.concat(map(pd.read_csv, sorted((log / "eval").glob("*.csv"))), ignore_index=True)
    model = widedeep.load(run(log, workdir, features, **sections).paths.model)
    return rows.assign(score=model.predict(rows), at_ten=model.predict(rows.assign(position=10)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the generated log")
    parser.add_argument("--kinds", nargs="*", default=KINDS)
    parser.add_argument("--peers", nargs="*", default=["deepctr", "torch", "lightgbm"])
    parser.add_argument("--calibration", action="store_true", help="also check `position` and `negative_rate`")
    options = parser.parse_args()
    log = click_log(1_000_000, options.seed)
    print("| model | AUC | rows a second |\n|---|---|---|")
    with tempfile.TemporaryDirectory(dir=WORK) as workdir:
        for kind in options.kinds:
            result = run(log, workdir, model=kind)
            print(f"| `{kind}` | {result.metrics.auc:.4f} | {round(result.train_rows_per_second, -3):,} |", flush=True)
        for name in options.peers:
            peer = run_peer(name, log).output
            print(f"| {name} | {peer['auc']:.4f} | {round(peer['rows_per_second'], -3):,} |", flush=True)
        if options.calibration:
            rows = served_scores(log, workdir, {"position": {"type": "position", "serve_as": 1}})
            top, moved = pd.read_csv(log / "truth.csv")["p_top"].mean(), (rows.score - rows.at_ten).abs().max()
            print(f"position: mean score {rows.score.mean() / top:.3f} of the mean p_top; it moves a score by {moved}")
            rows = served_scores(log, workdir, train={"negative_rate": 0.2})
            print(f"negative_rate 0.2: mean score {rows.score.mean() / rows.click.mean():.3f} of the click rate")


if __name__ == "__main__":
    main()
