"""widedeep against stock TFX on the generated click log: whole process, cold work folder, one after the other."""

import argparse
import sys
import tempfile

from benchmarks.measuring import HERE, WORK, click_log, cold_run, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    log = click_log(parser.parse_args().rows)
    ours = cold_run(log / "clicks.yaml")
    with tempfile.TemporaryDirectory(dir=WORK) as workdir:
        stock = measure(sys.executable, HERE / "baselines/stock_tfx.py", log, workdir)
    for name, run, auc in (("widedeep", ours, ours.output["metrics"]["auc"]), ("stock", stock, stock.output["auc"])):
        print(f"{name}: {run.seconds:.1f} s, {run.peak_mb:,.0f} MB, AUC {auc:.4f}, steps {run.output['seconds']}")
    print(f"{stock.seconds / ours.seconds:.1f}× stock TFX")


if __name__ == "__main__":
    main()
