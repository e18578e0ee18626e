"""Turns periodictable's f0_WaasKirf.dat into rows of a C table of struct xray_fit.

usage: xray_fits.py DATA_FILE OUTPUT
"""

import re
import sys
from pathlib import Path

# Entries for valence states, such as Cval, do not match.
ENTRY = re.compile(
    r"^#S\s+(?P<element>\d+)\s+[A-Z][a-z]?(?:(?P<size>\d)(?P<sign>[+-]))?\s*\n(?:#[NL].*\n)+(?P<numbers>.*)$",
    re.MULTILINE,
)
CALIFORNIUM = 98


def row(entry: re.Match[str]) -> str:
    charge = int(entry["sign"] + entry["size"]) if entry["size"] else 0
    numbers = [repr(float(word)) for word in entry["numbers"].split()]
    if len(numbers) != 11:
        sys.exit(f"The entry for element {entry['element']} does not have 11 numbers.")
    a, c, b = ", ".join(numbers[:5]), numbers[5], ", ".join(numbers[6:])
    return f"{{{{{entry['element']}, {charge}}}, {{{a}}}, {c}, {{{b}}}}},\n"


def main() -> None:
    data_file, output = map(Path, sys.argv[1:])
    entries = list(ENTRY.finditer(data_file.read_text(encoding="latin-1")))
    neutral = [int(entry["element"]) for entry in entries if not entry["size"]]
    if neutral != list(range(1, CALIFORNIUM + 1)):
        sys.exit(f"{data_file} does not list each element from hydrogen to californium once.")
    output.write_text("".join(map(row, entries)), encoding="ascii")


if __name__ == "__main__":
    main()
