import os
import signal
import subprocess
import sys

import pytest

from starfold.distributed._client import connect, current_client, require, task_threads

psutil = pytest.importorskip("psutil")

UNGUARDED = """
import os, time
from starfold.distributed._client import connect

threads = os.environ.get("OMP_NUM_THREADS")
try:
    with connect(workers=1) as client:
        nap = client.submit(time.sleep, 60)
        print(os.environ.get("OMP_NUM_THREADS") == threads and __spec__ is None, flush=True)
        nap.result()
except KeyboardInterrupt:
    print("stopped")
"""


def test_the_current_client_or_an_address_is_used_and_left_running(client):
    with connect() as same:
        assert same is client
    with connect(client.scheduler.address) as other:
        assert other is current_client() is not client
        assert other.submit(task_threads).result() == 1
    assert task_threads() is None
    assert client.submit(abs, -1).result() == 1


def test_mistakes_are_named():
    with pytest.raises(ImportError, match=r"starfold\[dask\]"):
        require("a_module_that_is_absent")
    with pytest.raises(ValueError, match="workers must be at least 1"), connect(workers=0):
        pass
    with pytest.raises(ValueError, match="scheduler"), connect(object(), workers=2):
        pass


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
def test_a_plain_script_gets_a_loopback_cluster_that_ctrl_c_ends(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], start_new_session=True, **pipes) as run:
        is_unchanged = run.stdout.readline()
        family = [parent := psutil.Process(run.pid), *parent.children(recursive=True)]
        hosts = {link.laddr.ip for member in family for link in member.net_connections()}
        os.killpg(run.pid, signal.SIGINT)
        assert run.communicate(timeout=50) == ("stopped\n", "")  # Workers hold these pipes too.
    assert is_unchanged == "True\n"
    assert hosts == {"127.0.0.1"}
