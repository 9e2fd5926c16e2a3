"""Writes log.csv. The `niche` ads are the better ones, but the `brand` ads were shown higher and got more clicks."""

import numpy as np
import pandas as pd

ROWS, ADS = 100_000, 20
rng = np.random.default_rng(0)
is_brand = np.arange(ADS) < ADS // 2
names = np.array([f"{'brand' if brand else 'niche'}_{number}" for number, brand in enumerate(is_brand)])
quality = np.where(is_brand, 0, 0.5) + rng.normal(0, 0.15, ADS)

ad = rng.integers(0, ADS, ROWS)
position = 1 + rng.binomial(4, np.where(is_brand[ad], 0.25, 0.75))
device = rng.choice(["phone", "desktop"], ROWS)
logit = -1 + quality[ad] - 0.6 * (position - 1) + 0.2 * (device == "phone")

pd.DataFrame(
    {
        "ad_id": names[ad],
        "device": device,
        "position": position,
        "click": rng.binomial(1, 1 / (1 + np.exp(-logit))),
    }
).to_csv("log.csv", index=False)
