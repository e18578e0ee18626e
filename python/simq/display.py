"""What people see of a job, in a terminal or a notebook. `info` is the job as the API gives it."""

import html
import inspect
import sys
import warnings
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from .errors import JobWarning

Info = Mapping[str, Any]

BAR_CELLS = 20


def title(info: Info) -> str:
    name = f" {info['name']!r}" if info["name"] else ""
    return f"{info['id']}, {info['type']}{name}"


def _duration(seconds: float) -> str:
    return f"{seconds:.2g} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def status(info: Info) -> str:
    state: str = info["state"]
    if state == "queued" and info["waiting_for"]:
        return f"queued, waiting for {info['waiting_for'].rstrip('.')}"
    if state == "running":
        left = "" if info["eta_seconds"] is None else f", {_duration(info['eta_seconds'])} left"
        return f"running on {info['device']}, {info['progress']:.0%}{left}"
    if state == "done":
        return f"done in {_duration(info['run_seconds'])} on {info['device']}"
    return state


def warn(info: Info) -> None:
    """Attributes each warning to the user's own line, however deep in this package the wait was."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for sentence in info.get("warnings", []):
        warnings.warn(f"Job {info['id']}: {sentence}", JobWarning, stacklevel=level)


class ProgressLine:
    """One line that rewrites itself, which terminals and notebooks both understand. It is wiped at the end."""

    def __init__(self, wanted: bool | None) -> None:
        in_notebook = "ipykernel" in sys.modules
        # A notebook paints standard error red, and a script's standard output may be its data.
        self._stream = sys.stdout if in_notebook else sys.stderr
        self.is_shown = (in_notebook or self._stream.isatty()) if wanted is None else wanted
        self._width = 0

    def show(self, info: Info) -> None:
        if self.is_shown:
            bar = "#" * round(BAR_CELLS * info["progress"])
            text = f"Job {info['id']} [{bar:.<{BAR_CELLS}}] {status(info)}"
            self._width = max(self._width, len(text))
            print(f"\r{text:<{self._width}}", end="", file=self._stream, flush=True)

    def close(self) -> None:
        if self._width:
            print(f"\r{'':<{self._width}}\r", end="", file=self._stream, flush=True)


class Picture:
    """A plot, which a notebook shows. `png` has its bytes."""

    def __init__(self, png: bytes) -> None:
        self.png = png

    def _repr_png_(self) -> bytes:
        return self.png


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _element(tag: str, value: Any) -> str:
    return f'<{tag} style="text-align: left">{html.escape(_text(value))}</{tag}>'


def _table(headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    body = "".join(f"<tr>{''.join(_element('td', cell) for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{''.join(_element('th', cell) for cell in headings)}</tr>{body}</table>" if body else ""


def card(info: Info, arrays: Mapping[str, Info]) -> str:
    notes = [info.get("error"), *(f"Warning: {sentence}" for sentence in info.get("warnings", []))]
    rows = [
        (
            name,
            " × ".join(map("{} {}".format, array["axes"], array["shape"])),
            array["unit"] or "",
            array["description"],
        )
        for name, array in arrays.items()
    ]
    return (
        _element("strong", f"Job {title(info)}: {status(info)}")
        + "".join(_element("p", note) for note in notes if note)
        + _table(["summary", "value"], (info.get("summary") or {}).items())
        + _table(["array", "axes", "unit", "description"], rows)
    )
