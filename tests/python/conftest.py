import os
import signal
from pathlib import Path

import pytest

from starfold import _execution


@pytest.fixture(autouse=True)
def _no_bar_on_a_slow_machine(monkeypatch):
    """What a command prints must not depend on how long it takes."""
    monkeypatch.setattr(_execution, "_QUIET_SECONDS", float("inf"))


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_is_heard():
    """A background job ignores it, and so would the processes that the tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real catalogues; docs/contributing.md lists them."""
    folder = os.environ.get("STARFOLD_TEST_DATA")
    if not folder:
        pytest.skip("STARFOLD_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def _cluster_client():
    distributed = pytest.importorskip("distributed")
    from starfold.distributed._local import local_cluster

    with local_cluster(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def client(_cluster_client):
    """A cluster of two worker processes, which all tests share. It is Dask's current client."""
    _cluster_client.wait_for_workers(2, timeout=120)
    with _cluster_client.as_current():
        yield _cluster_client
