"""Writes log.csv. Many pages lead to a cart; a recent order, or an email opened on a desktop, leads to a purchase."""

import numpy as np
import pandas as pd

ROWS = 30_000
rng = np.random.default_rng(0)
source, device = rng.choice(["search", "email", "social"], ROWS), rng.choice(["phone", "desktop"], ROWS)
pages = rng.geometric(0.2, ROWS)
is_customer, days = rng.random(ROWS) < 0.4, rng.integers(1, 365, ROWS)

cart = -2.5 + 1.2 * np.log(pages)
buy = -3 + 0.6 * np.log(pages) + is_customer * (3 - days / 150) + 1.5 * ((source == "email") & (device == "desktop"))
outcome = (np.stack([np.zeros(ROWS), cart, buy], 1) + rng.gumbel(size=(ROWS, 3))).argmax(1)

pd.DataFrame(
    {
        "source": source,
        "device": device,
        "pages": pages,
        "minutes": (pages * rng.lognormal(-0.5, 0.8, ROWS)).round(1),
        "days_since_order": np.where(is_customer, days, np.nan),
        "outcome": np.array(["browse", "cart", "buy"])[outcome],
    }
).to_csv("log.csv", index=False)
