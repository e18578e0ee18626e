"""Runs simulations on a simqd server.

    import simq

    job = simq.run({"type": "heat", "grid": {"points": 500, "max": 0.5}, "material": "copper",
                    "initial": "20 + 80 * (x < 0.1)", "time": {"end": 60}})
    job["temperature"]    # a numpy array

The functions here use the server in SIMQ_URL, with the token in SIMQ_TOKEN. A Client takes them as arguments.
"""

import functools
import os

from .client import Client, Spec
from .errors import (
    AccessDenied,
    Error,
    InvalidJob,
    JobCancelled,
    JobFailed,
    JobWarning,
    NoSuchArray,
    NotFound,
    Refused,
    StillRunning,
    Unreachable,
)
from .handle import Job
from .spec import File

__all__ = [
    "AccessDenied",
    "Client",
    "Error",
    "File",
    "InvalidJob",
    "Job",
    "JobCancelled",
    "JobFailed",
    "JobWarning",
    "NoSuchArray",
    "NotFound",
    "Refused",
    "StillRunning",
    "Unreachable",
    "job",
    "run",
    "submit",
]


@functools.cache
def _client_for(settings: frozenset[tuple[str, str]]) -> Client:
    """A client remembers that its server has answered, which is how it tells a restart from a wrong address."""
    return Client()


def _client() -> Client:
    return _client_for(frozenset(item for item in os.environ.items() if item[0].startswith(("SIMQ_", "CURL_CA_"))))


def submit(spec: Spec, *, key: str | None = None) -> Job:
    """Queues a job, and returns at once. See Client.submit."""
    return _client().submit(spec, key=key)


def run(spec: Spec, *, key: str | None = None, timeout: float | None = None, progress: bool | None = None) -> Job:
    """Queues a job, and waits until it is done. See Client.submit and Job.wait."""
    return _client().run(spec, key=key, timeout=timeout, progress=progress)


def job(id: int) -> Job:
    """Picks up a job that was submitted earlier."""
    return _client().job(id)
