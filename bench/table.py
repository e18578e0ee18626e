"""The table of results, printed a row at a time as the figures come in."""

from service import Timing

COLUMNS = "{:<42} {:>9} {:>11}  {:>17}  {:>17} {:>8}  {}"


def duration(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds:.0f} s"
    if seconds >= 0.9995:
        return f"{seconds:.3g} s"
    return f"{1e3 * seconds:.3g} ms"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def print_heading() -> None:
    print(COLUMNS.format("job", "wall", "run_seconds", "by wall time", "baseline", "ratio", "target"), flush=True)


def print_row(name: str, timing: Timing, figure: str = "", comparison: tuple[str, str, str] = ("", "", "")) -> None:
    """`comparison` is the baseline, the ratio and the target."""
    row = COLUMNS.format(name, duration(timing.wall_seconds), duration(timing.run_seconds), figure, *comparison)
    print(row.rstrip(), flush=True)


def print_note(text: str) -> None:
    print(f"    {text}", flush=True)
