"""The table, printed a row at a time."""

import math

from loads.box import Setup
from table import verdict

COLUMNS = "{:<52} {:>14}  {:<44} {}"


def print_heading() -> None:
    print(COLUMNS.format("what", "figure", "beside it", "target"), flush=True)


def print_row(name: str, figure: str, beside: str = "", target: str = "") -> None:
    print(COLUMNS.format(name, figure, beside, target).rstrip(), flush=True)


def judge(setup: Setup, target: str, met: bool) -> str:
    return "" if setup.quick else verdict(target, met)


def megabytes(count: float) -> str:
    return f"{count / 1e6:.1f} MB"


def percentile(values: list[float], percent: float) -> float:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]
