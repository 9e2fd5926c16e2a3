"""How far apart two samples of a column are, from 0 to 1, and how much of that chance alone could give."""

from typing import NamedTuple

import numpy as np

from widedeep.data.statistics.figures import Numbers, Words

FEW_TOKENS, SOME_TOKENS = 100, 1000
SAME_MEMBERS = 0.95


class Distance(NamedTuple):
    value: float
    chance: float
    """What two samples of one population stay below, all but about once in a thousand times."""
    detail: str


def share_noise(first: float, second: float, first_rows: int, second_rows: int) -> float:
    """The standard error of the difference between two shares, if both come from one population."""
    pooled = (first * first_rows + second * second_rows) / (first_rows + second_rows)
    return float(np.sqrt(max(0, pooled * (1 - pooled)) * (1 / first_rows + 1 / second_rows)))


def number_distance(before: Numbers, after: Numbers, before_rows: int, after_rows: int) -> Distance:
    """Kolmogorov–Smirnov: the widest gap between the two cumulative distributions."""
    points = np.union1d(before.values, after.values)
    first, second = (
        np.append(0, side.shares)[np.searchsorted(side.values, points, "right")] for side in (before, after)
    )
    detail = f"median {after.median:.4g} against {before.median:.4g}, mean {after.mean:.4g} against {before.mean:.4g}"
    return Distance(float(np.abs(first - second).max()), 1.95 * np.sqrt(1 / before_rows + 1 / after_rows), detail)


def word_distance(before: Words, after: Words, is_id: bool) -> Distance:
    """Total variation: the share of values that would have to change to make the two alike.

    IDs come and go, so for them only a change in the most frequent one's share counts, whichever ID it is.
    """
    tokens = list(before.top | after.top)
    first, second = (np.array([side.top.get(token, 0) for token in tokens]) / side.count for side in (before, after))
    noise = np.sqrt(1 / before.count + 1 / after.count)
    if _turns_over(before, first, second, is_id):
        most = f"its most frequent value, {next(iter(after.top))!r:.60}, is {second.max():.1%} of values"
        return Distance(abs(second.max() - first.max()), 1.65 * noise, f"{most} against a highest of {first.max():.1%}")
    pooled = (first * before.count + second * after.count) / (before.count + after.count)
    moved = int(np.argmax(np.abs(second - first)))
    return Distance(
        float(1 - np.minimum(first, second).sum()),
        float(noise * (0.4 * np.sqrt(pooled * (1 - pooled)).sum() + 1.25)),
        f"{tokens[moved]!r:.60} is {second[moved]:.1%} of values against {first[moved]:.1%}",
    )


def _turns_over(before: Words, first: np.ndarray, second: np.ndarray, is_id: bool) -> bool:
    same_members = min(first[second > 0].sum(), second[first > 0].sum()) >= SAME_MEMBERS
    if before.distinct <= FEW_TOKENS and before.count >= 2 * before.distinct:
        return is_id and not same_members
    return is_id or not same_members or before.distinct > SOME_TOKENS
