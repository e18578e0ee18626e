"""What can go wrong. Each exception is a simq.Error, and its text says what to do."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .handle import Job


class Error(Exception):
    """The base of the exceptions below."""


class Unreachable(Error, ConnectionError):
    """The server does not answer, or its certificate is not trusted."""


class Refused(Error):
    """The server said no. `status` is the HTTP status, and `field` a JSON pointer if one key is at fault."""

    def __init__(self, detail: str, status: int, field: str | None = None) -> None:
        super().__init__(detail, status, field)
        self.detail = detail
        self.status = status
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.detail}" if self.field else self.detail


class InvalidJob(Refused, ValueError):
    """The job cannot run as it is written. Nothing was queued."""

    def __init__(self, detail: str, status: int = 422, field: str | None = None) -> None:
        super().__init__(detail, status, field)


class AccessDenied(Refused):
    """The token is missing or wrong, or the job is someone else's."""


class NotFound(Refused, LookupError):
    """There is no such job, file or example."""


class NoSuchArray(NotFound, KeyError):
    """The job has no array of that name."""


class _AboutJob(Error):
    def __init__(self, text: str, job: "Job") -> None:
        super().__init__(text, job)
        self.job = job

    def __str__(self) -> str:
        return str(self.args[0])


class JobFailed(_AboutJob):
    """The job ended without its results. `job` still has its log, and can be resumed."""


class JobCancelled(JobFailed):
    """Someone cancelled the job."""


class StillRunning(_AboutJob, TimeoutError):
    """The wait timed out. `job` goes on, and can be waited for again."""


class JobWarning(UserWarning):
    """A job's own word on what may make its result wrong."""
