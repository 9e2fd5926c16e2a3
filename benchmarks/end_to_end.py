"""widedeep against its baselines on the generated click log: whole process, cold work folder, one after the other."""

import argparse
import sys
import tempfile

from benchmarks.measuring import HERE, WORK, Measured, click_log, cold_run, measure, widedeep
from benchmarks.peers import run_peer

MILLION = 1_000_000


def show(name: str, run: Measured, auc: float, detail: object) -> None:
    print(f"{name:<22}{run.seconds:7.1f} s {run.peak_mb:7,.0f} MB  AUC {auc:.4f}  {detail}", flush=True)


def ours(rows: int) -> Measured:
    run = cold_run(click_log(rows) / "clicks.yaml")
    detail = f"{run.output['train_rows_per_second']:,} rows/s in training, steps {run.output['seconds']}"
    show(f"widedeep, {rows // MILLION}M rows", run, run.output["metrics"]["auc"], detail)
    return run


def against_stock() -> None:
    log, run = click_log(MILLION), ours(MILLION)
    with tempfile.TemporaryDirectory(dir=WORK) as workdir:
        stock = measure(sys.executable, HERE / "baselines/stock_tfx.py", log, workdir)
    show("stock TFX, 1M rows", stock, stock.output["auc"], f"steps {stock.output['seconds']}")
    judging = run.output["seconds"]["Evaluator"] + run.output["seconds"]["Reporter"]
    print(f"=> {stock.seconds / run.seconds:.1f}× stock TFX end to end")
    print(f"=> {stock.output['seconds']['Evaluator'] / judging:.0f}× its Evaluator, with our intervals and report")


def against_peers() -> None:
    small, run = ours(MILLION), ours(10 * MILLION)
    peers = {name: run_peer(name, click_log(10 * MILLION)) for name in ("torch", "deepctr")}
    for name, peer in peers.items():
        show(f"{name}, 10M rows", peer, peer.output["auc"], f"{peer.output['rows_per_second']:,} rows/s in training")
    print(f"=> {peers['deepctr'].seconds / run.seconds:.1f}× DeepCTR end to end")
    print(
        f"=> {run.output['train_rows_per_second'] / peers['torch'].output['rows_per_second']:.2f}× PyTorch in training"
    )
    print(f"=> {run.peak_mb / small.peak_mb:.2f}× the memory for ten times the rows")


def fixed_costs() -> None:
    with tempfile.TemporaryDirectory(dir=WORK) as workdir:
        demo = widedeep("demo", "--workdir", workdir, "--json")
    show("demo", demo, demo.output["metrics"]["auc"], f"steps {demo.output['seconds']}")
    bare = measure(sys.executable, "-c", "import os; os.environ['TF_USE_LEGACY_KERAS'] = '1'; import tfx.components")
    print(
        f"=> the demo takes {demo.seconds / bare.seconds:.1f}× a bare import of tfx.components ({bare.seconds:.1f} s)"
    )


PARTS = {"demo": fixed_costs, "stock": against_stock, "peers": against_peers}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="by default, all")
    WORK.mkdir(exist_ok=True)
    for part in parser.parse_args().only or PARTS:
        PARTS[part]()
