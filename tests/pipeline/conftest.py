import sys

import pytest


@pytest.fixture(autouse=True)
def no_arguments(monkeypatch):
    """TFX's own runners would parse pytest's."""
    monkeypatch.setattr(sys, "argv", sys.argv[:1])
