import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from widedeep.evaluation.metrics import auc, log_loss


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(1, 19))))
def test_metrics_equal_scikit_learns_with_ties(rows):
    labels, scores = np.array([(0, 5), (1, 5), *rows]).T
    assert auc(labels, scores / 20) == pytest.approx(oracle.roc_auc_score(labels, scores), abs=1e-9)
    assert log_loss(labels, scores / 20) == pytest.approx(oracle.log_loss(labels, scores / 20), abs=1e-9)


def test_auc_of_one_class_is_undefined():
    assert auc(np.array([1, 1]), np.array([0.2, 0.3])) is None
