#!/usr/bin/env python3
"""Runs the cases in tests/cases on a daemon, and prints docs/validation.md.

usage: PYTHONPATH=python SIMQ_URL=URL scripts/validation.py > docs/validation.md
"""

import json
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import simq

Json = dict[str, Any]

CASES = Path(__file__).resolve().parent.parent / "tests/cases"
PUBLISHED = ("nafems", "iso-")

INTRODUCTION = """# Validation

Each row is a job whose answer is known from a formula, a published table or an independent calculation. Its link leads
to the job, and says where the answer comes from. The tests run them all on each device. `scripts/validation.py` made
this page, with simqd {version} on {model}.

"Allowed" is how far the test lets simqd be off. It leaves room for the error of the job's grid and step."""

HEADING = "| case | quantity | known | simqd | off by | allowed |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Comparison:
    quantity: str
    known: float
    found: float
    allowed: float

    def share(self) -> float:
        return abs(self.found - self.known) / self.allowed

    def row(self, path: Path) -> str:
        link = f"[{path.stem}](../tests/cases/{path.parent.name}/{path.name})"
        off, allowed = (float(f"{number:.2g}") for number in (abs(self.found - self.known), self.allowed))
        return f"| {link} | `{self.quantity}` | {self.known:.9g} | {self.found:.9g} | {off:g} | {allowed:g} |"


def with_files(value: object, texts: dict[str, str]) -> object:
    if isinstance(value, dict) and value.get("file") in texts and "job" not in value:
        return value | {"file": simq.File(value["file"], texts[value["file"]])}
    return {key: with_files(each, texts) for key, each in value.items()} if isinstance(value, dict) else value


def run(client: simq.Client, case: Json, part: str) -> simq.Job:
    text = json.dumps(case[part])
    if '"$before"' in text:
        text = text.replace('"$before"', str(run(client, case, "before").id))
    job = with_files(json.loads(text), case.get("texts", {}))
    assert isinstance(job, dict)
    return client.run(job)


def comparisons(job: simq.Job, rule: Json) -> Iterator[Comparison]:
    name = rule.get("array") or rule["summary"]
    found = np.asarray(job[name] if "array" in rule else job.summary[name])
    for axis, index in reversed(list(enumerate(rule.get("at", [])))):
        found = found if index is None else np.take(found, index, axis)
    if np.iscomplexobj(found):
        found = np.stack([found.real, found.imag], axis=-1)
    for known, each in np.broadcast(np.asarray(rule["value"], float), found):
        allowed = max(rule.get("within", 0), rule.get("within_fraction", 0) * abs(known))
        if allowed > 0 and math.isfinite(known):
            yield Comparison(name, known, each, allowed)


def compare(client: simq.Client, path: Path) -> list[Comparison]:
    case = json.loads(path.read_text())
    rules = [rule for rule in case.get("expect", []) if "within" in rule or "within_fraction" in rule]
    if not rules:
        return []
    job = run(client, case, "job")
    return [each for rule in rules for each in comparisons(job, rule)]


def main() -> None:
    warnings.simplefilter("ignore", simq.JobWarning)
    client = simq.Client()
    status = client.status()
    device = status["devices"][0]
    print(INTRODUCTION.format(version=status["version"], model="a CPU" if device["name"] == "cpu" else device["model"]))
    results = {path: compare(client, path) for path in sorted(CASES.glob("*/*.json"))}

    print(f"\n## Published benchmarks of heat conduction\n\nEvery value that the test checks.\n\n{HEADING}")
    for path in [path for path in results if path.name.startswith(PUBLISHED)]:
        print(*(each.row(path) for each in results.pop(path)), sep="\n")
    for folder in sorted({path.parent for path in results}):
        print(f"\n## {folder.name.capitalize()}\n")
        print(f"Of each case, the value that uses most of what is allowed.\n\n{HEADING}")
        for path, found in results.items():
            if path.parent == folder and found:
                print(max(found, key=Comparison.share).row(path))


if __name__ == "__main__":
    main()
