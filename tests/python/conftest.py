import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real catalogues; docs/contributing.md lists them."""
    folder = os.environ.get("STARFOLD_TEST_DATA")
    if not folder:
        pytest.skip("STARFOLD_TEST_DATA is not set")
    return Path(folder)
