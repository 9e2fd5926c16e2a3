"""The default gate on simulated scores: 50 slices of 10,000 rows, a 10% click rate, models correlated at 0.9."""

import argparse

import numpy as np

from tests.evaluation.simulated import two_models, verdict

SLICES, AUC, DROP = 50, 0.75, 0.03


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--slice-rows", type=int, default=10_000)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    groups = np.repeat(np.arange(SLICES), options.slice_rows)
    refused, caught, covered, detectable = [], [], [], []
    for _ in range(options.trials):
        equal = verdict(*two_models(rng, len(groups), AUC, AUC), groups)
        refused.append(bool(equal.reasons))
        for part in equal.slices:
            paired = part.comparison
            covered.append([part.auc_low <= AUC <= part.auc_high, paired.difference_low <= 0 <= paired.difference_high])
            detectable.append(part.detectable_drop)
        worse = verdict(*two_models(rng, len(groups), np.where(groups, AUC, AUC - DROP), AUC), groups)
        caught.append(worse.slices[0].comparison.worse)
    of_auc, of_difference = np.mean(covered, axis=0)
    print(f"95% intervals cover the AUC {of_auc:.1%} and the difference {of_difference:.1%} of {len(covered):,} times")
    print(f"equally good models: {sum(refused)} of {options.trials} refused")
    print(f"a drop of {DROP} in one slice: {sum(caught)} of {options.trials} caught")
    print(f"stated detectable drop: {np.mean(detectable):.4f}")


if __name__ == "__main__":
    main()
