"""Turns files into rows of a C table of struct embedded_file.

usage: embed.py OUTPUT NAME=PATH...
"""

import hashlib
import sys
from pathlib import Path


def main() -> None:
    output, *pairs = sys.argv[1:]
    contents, rows = [], []
    for number, pair in enumerate(sorted(pairs)):
        name, path = pair.split("=", 1)
        data = Path(path).read_bytes()
        digest = hashlib.sha256(data).hexdigest()[:16]
        contents.append(f"static const unsigned char file_{number}[] = {{{','.join(map(str, data + bytes(1)))}}};\n")
        rows.append(f'{{"{name}", (const char *)file_{number}, {len(data)}, "\\"{digest}\\""}},\n')
    table = f"const struct embedded_file embedded_files[] = {{\n{''.join(rows)}{{0}}}};\n"
    Path(output).write_text("".join(contents) + table, encoding="ascii")


if __name__ == "__main__":
    main()
