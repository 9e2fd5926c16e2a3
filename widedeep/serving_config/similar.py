"""Nearest items by the cosine of their embeddings, for recall."""

from collections.abc import Iterator, Sequence

import faiss
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.columns import as_read
from widedeep.errors import InputError, listed
from widedeep.progress import listener
from widedeep.serving_config.embeddings import Embeddings

# Exact search of all pairs grows with the square of the items, and above this takes longer than building an index.
EXACT_ITEMS = 30_000
NEIGHBOURS_PER_ITEM = 100
"""How many of each history item's nearest items are candidates, at the least."""
PAIRS = pa.schema({"item": pa.string(), "rank": pa.int32(), "neighbour": pa.string(), "similarity": pa.float32()})


class Neighbours:
    def __init__(self, embeddings: Embeddings) -> None:
        self._feature, self._tokens = embeddings.feature, embeddings.tokens
        self._vectors = np.array(embeddings.vectors, np.float32, order="C")
        if len(self._tokens) < 2:
            raise InputError(f"{self._feature!r} has fewer than two tokens with a vector. Lower its min_count.")
        faiss.normalize_L2(self._vectors)

    def candidates(self, history: Sequence[str], top: int) -> tuple[pa.Table, list[str]]:
        """The items nearest to a history, by their summed similarity to its items, and warnings. Exact.

        Of one item, these are its nearest items. `because` is the history's item that each is nearest to.
        """
        items = list(dict.fromkeys(as_read(history)))
        found = pc.index_in(pa.array(items, pa.string()), self._tokens).fill_null(-1).to_numpy()
        known, unknown = found[found >= 0], [item for item, row in zip(items, found, strict=True) if row < 0]
        absence = (
            f"No vector for {listed(unknown)}: unseen in training, or rarer than the min_count of {self._feature!r}."
        )
        if not len(known):
            raise InputError(f"{absence} It has vectors for {listed(self._tokens[:3].to_pylist())} and more.")
        count = min(max(top, NEIGHBOURS_PER_ITEM) + len(known), len(self._tokens))
        similarity, near = faiss.knn(self._vectors[known], self._vectors, count, faiss.METRIC_INNER_PRODUCT)
        source, new = np.repeat(known, count), ~np.isin(near.ravel(), known)
        closest_first = np.flatnonzero(new)[np.argsort(-similarity.ravel()[new], kind="stable")]
        rows, first, group = np.unique(near.ravel()[closest_first], return_index=True, return_inverse=True)
        scores = np.bincount(group, similarity.ravel()[closest_first])
        best = np.argsort(-scores, kind="stable")[:top]
        table = pa.table(
            {
                "item": self._tokens.take(rows[best]),
                "similarity": scores[best].astype(np.float32),
                "because": self._tokens.take(source[closest_first[first[best]]]),
            }
        )
        return table, [absence] if unknown else []

    def is_exact(self) -> bool:
        return len(self._tokens) <= EXACT_ITEMS

    def all_pairs(self, top: int, exact: bool) -> Iterator[pa.Table]:
        """Each item's `top` nearest other items, as `PAIRS`, a block of items at a time."""
        items, width = self._vectors.shape
        top = min(top, items - 1)
        index: faiss.Index
        if exact:
            index = faiss.IndexFlatIP(width)
        else:
            index = faiss.IndexHNSWFlat(width, 32, faiss.METRIC_INNER_PRODUCT)
            index.hnsw.efSearch = max(64, 2 * top)
        index.add(self._vectors)
        step = max(1, 100_000 // top)
        for start in range(0, items, step):
            similarity, near = index.search(self._vectors[start : start + step], top + 1)
            # Among equal vectors an item need not be its own first neighbour.
            other = (near != np.arange(start, start + len(near))[:, None]) & (near >= 0)
            ranks = other.cumsum(1, dtype=np.int32)
            chosen = other & (ranks <= top)
            own = self._tokens.take(start + chosen.nonzero()[0])
            yield pa.table([own, ranks[chosen], self._tokens.take(near[chosen]), similarity[chosen]], schema=PAIRS)
            listener().advanced(start + len(near), items, f"{start + len(near):,} of {items:,} items")
