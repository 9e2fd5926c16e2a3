"""Writes log.csv. A rating is the movie's quality, the user's generosity, and the user's taste for its genres."""

import numpy as np
import pandas as pd

ROWS, USERS, MOVIES = 40_000, 300, 200
GENRES = np.array(["Action", "Comedy", "Drama", "Horror", "Romance", "Sci-Fi"])
rng = np.random.default_rng(0)
genres = rng.random((MOVIES, len(GENRES))).argsort(1)[:, :2]
quality, year = rng.normal(0, 0.5, MOVIES), rng.integers(1960, 2025, MOVIES)
generosity, taste = rng.normal(0, 0.4, USERS), rng.normal(0, 0.5, (USERS, len(GENRES)))

user, movie = np.divmod(rng.choice(USERS * MOVIES, ROWS, replace=False), MOVIES)
stars = 3.2 + quality[movie] + generosity[user] + taste[user[:, None], genres[movie]].sum(1) + rng.normal(0, 0.7, ROWS)

pd.DataFrame(
    {
        "user_id": user,
        "movie_id": movie,
        "genres": ["|".join(pair) for pair in GENRES[genres[movie]]],
        "year": year[movie],
        "rating": stars.round().clip(1, 5).astype(int),
        "timestamp": 1_700_000_000 + 600 * np.arange(ROWS),
    }
).to_csv("log.csv", index=False)
