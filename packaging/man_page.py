"""Fills in a man page's @COMMANDS@ and @OPTIONS@ from what the program's --help says, and its @VERSION@.

usage: man_page.py TEMPLATE PROGRAM VERSION OUTPUT
"""

import re
import subprocess
import sys
from pathlib import Path

# What to type and, after two spaces or more, what it does. A line that is indented far goes on from the one before.
ENTRY = re.compile(r"^(?:usage:| {1,8})\s?(?P<usage>\S.*?) {2,}(?P<meaning>\S.*(?:\n {9,}\S.*)*)", re.MULTILINE)


def roff(text: str) -> str:
    return text.replace("\\", r"\e").replace("-", r"\-").replace("`", "")


def paragraph(entry: re.Match[str]) -> str:
    usage = re.sub(r"\b[A-Z][A-Z:]*\b", r"\\fI\g<0>\\fB", roff(entry["usage"]))
    lines = (line.strip() for line in entry["meaning"].splitlines())
    meaning = " ".join(f"{line[0].upper()}{line[1:]}." for line in lines)
    return f".TP\n\\fB{usage}\\fR\n\\&{roff(meaning)}"


def main() -> None:
    template, program, version, output = sys.argv[1:]
    help_text = subprocess.run([program, "--help"], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    entries = list(ENTRY.finditer(help_text))
    parts = {
        "@VERSION@": version,
        "@COMMANDS@": "\n".join(paragraph(entry) for entry in entries if not entry["usage"].startswith("-")),
        "@OPTIONS@": "\n".join(paragraph(entry) for entry in entries if entry["usage"].startswith("-")),
    }
    page = Path(template).read_text(encoding="utf-8")
    for mark, text in parts.items():
        page = page.replace(mark, text)
    Path(output).write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
