import pytest

from harness import Daemon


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
