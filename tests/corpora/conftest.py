import logging
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def inputs():
    if not os.environ.get("TWINVOICE_INPUTS"):
        pytest.skip("TWINVOICE_INPUTS is not set")
    return Path(os.environ["TWINVOICE_INPUTS"])


@pytest.fixture
def notices(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("twinvoice"), "propagate", True)
    caplog.set_level(logging.INFO, "twinvoice")
    return caplog
