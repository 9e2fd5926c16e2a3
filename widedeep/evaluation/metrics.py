"""Exact, vectorised metrics."""

import numpy as np

EPSILON = 1e-7


def auc(labels: np.ndarray, scores: np.ndarray) -> float | None:
    """The chance that a positive row outscores a negative one, a tie counting half. None with one class."""
    _, level = np.unique(scores, return_inverse=True)
    positives, negatives = np.bincount(level, labels == 1), np.bincount(level, labels == 0)
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else None


def log_loss(labels: np.ndarray, scores: np.ndarray) -> float:
    clipped = np.clip(scores.astype(np.float64), EPSILON, 1 - EPSILON)
    return float(-np.log(np.where(labels == 1, clipped, 1 - clipped)).mean())
