"""Writes clicks/DAY.csv, a made-up day of a shop's recommendations, for each DAY given, such as 2026-03-01."""

import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, USERS, ITEMS = 8_000, 500, 150
CITIES, CATEGORIES = np.array(["Lyon", "Oslo", "Porto", "Turin"]), np.array(["books", "garden", "sport", "toys"])
world = np.random.default_rng(0)
city, keenness = world.integers(0, 4, USERS), world.normal(0, 0.6, USERS)
category, appeal = world.integers(0, 4, ITEMS), world.normal(0, 0.6, ITEMS)
price = world.lognormal(3, 0.7, ITEMS).round(2)

Path("clicks").mkdir(exist_ok=True)
for day in map(date.fromisoformat, sys.argv[1:]):
    rng = np.random.default_rng(day.toordinal())
    user, item = rng.integers(0, USERS, ROWS), rng.integers(0, ITEMS, ROWS)
    logit = keenness[user] + appeal[item] + 1.2 * (city[user] == category[item]) - 0.6 * np.log(price[item])
    pd.DataFrame(
        {
            "user_id": [f"u{number}" for number in user],
            "item_id": [f"i{number}" for number in item],
            "city": CITIES[city[user]],
            "category": CATEGORIES[category[item]],
            "device": rng.choice(["phone", "desktop"], ROWS),
            "price": price[item],
            "click": rng.binomial(1, 1 / (1 + np.exp(-logit))),
        }
    ).to_csv(f"clicks/{day}.csv", index=False)
