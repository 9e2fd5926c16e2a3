"""Writes log.csv. Each app has one companion, which its users are far more likely to install."""

import numpy as np
import pandas as pd

ROWS, APPS, INSTALLED = 40_000, 40, 4
rng = np.random.default_rng(0)
names = np.array([f"{kind}_{number}" for kind in ("maps", "travel", "music", "games") for number in range(APPS // 4)])
companion = (np.arange(APPS) + 14) % APPS
appeal = rng.normal(0, 0.5, APPS)

apps = rng.random((ROWS, APPS)).argsort(1)
installed, shown = apps[:, :INSTALLED], apps[:, INSTALLED]
device = rng.choice(["phone", "tablet"], ROWS, p=[0.7, 0.3])
logit = -2 + appeal[shown] + 3 * (companion[installed] == shown[:, None]).any(1) + 0.3 * (device == "tablet")

pd.DataFrame(
    {
        "installed": ["|".join(row) for row in names[installed]],
        "shown": names[shown],
        "device": device,
        "install": rng.binomial(1, 1 / (1 + np.exp(-logit))),
    }
).to_csv("log.csv", index=False)
