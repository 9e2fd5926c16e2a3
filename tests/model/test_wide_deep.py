import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from widedeep.model.fields import Field
from widedeep.model.wide_deep import WideDeep


def test_the_towers_logits_are_summed():
    model = WideDeep([Field("a", 2, dim=1), Field("b", 2)], hidden=[], bias=0.5)
    inputs = {"ids": np.array([[1, 0]]), "numbers": np.array([[2.0]], np.float32)}
    model(inputs)
    model.wide.table.assign([[0], [1], [10], [100]])
    model.embeddings[0].table.assign([[0], [3]])
    model.mlp[0].set_weights([np.array([[-2], [-1]]), np.array([0.25])])
    assert model.logits(inputs).numpy() == pytest.approx([0.5 + 1 + 10 + (-6 - 2 + 0.25)])


def test_plain_keras_fits_it():
    ids = np.random.default_rng(0).integers(0, 10, [4000, 2])
    labels = (ids.sum(1) % 2).astype(np.float32)
    model = WideDeep([Field("a", 10, dim=8), Field("b", 10, dim=8)], hidden=[32])
    model.compile()
    model.fit({"ids": ids}, labels, batch_size=50, epochs=5, verbose=0)
    assert roc_auc_score(labels, model({"ids": ids})) > 0.99
