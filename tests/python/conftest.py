import os

import pytest

from harness import Daemon
from simq_tools import Relay, Simq
from slurm_tools import ClusterDaemon, MockSlurm

# Whoever runs the tests may have these set for their lab's server.
for setting in "SIMQ_URL", "SIMQ_TOKEN", "SIMQ_CACERT", "SIMQ_RETRY", "CURL_CA_BUNDLE":
    os.environ.pop(setting, None)


def running_daemon(directory):
    daemon = Daemon(directory)
    daemon.start()
    yield daemon
    if daemon.process:
        daemon.stop()


@pytest.fixture
def daemon(tmp_path):
    yield from running_daemon(tmp_path)


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    """One for a whole file, for tests that only read."""
    yield from running_daemon(tmp_path_factory.mktemp("daemon"))


@pytest.fixture
def simq(daemon, tmp_path):
    client = Simq(tmp_path / "home", daemon.url)
    yield client
    client.close()


@pytest.fixture
def relay(daemon, simq):
    """Puts itself between simq and the daemon."""
    between = Relay(daemon)
    simq.environment["SIMQ_URL"] = between.url
    yield between
    between.close()


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """A mock, which a daemon finds before any real one."""
    mock = MockSlurm(tmp_path / "slurm")
    monkeypatch.setenv("PATH", f"{mock.directory}:{os.environ['PATH']}")
    yield mock
    mock.close()


@pytest.fixture
def lab(slurm, tmp_path):
    """A daemon with a cluster, which the test starts."""
    daemon = ClusterDaemon(tmp_path)
    yield daemon
    daemon.speed_up()
    if daemon.process:
        daemon.stop()
