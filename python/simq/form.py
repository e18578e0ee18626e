"""A submission with files, as multipart/form-data. Files on disk are streamed, since one may be gigabytes."""

import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

from .connection import BLOCK_BYTES, Body
from .errors import Error

Content = bytes | Path


def form_body(job: bytes, files: Mapping[str, Content]) -> Body:
    boundary = uuid.uuid4().hex

    def heading(label: str) -> bytes:
        return f"--{boundary}\r\nContent-Disposition: form-data; {label}\r\n\r\n".encode()

    pieces: list[Content] = [heading('name="job"'), job, b"\r\n"]
    for name, content in files.items():
        pieces += [heading(f'name="file"; filename="{name}"'), content, b"\r\n"]
    pieces.append(f"--{boundary}--\r\n".encode())
    sizes = [piece.stat().st_size if isinstance(piece, Path) else len(piece) for piece in pieces]

    def blocks() -> Iterator[bytes | memoryview]:
        for piece, size in zip(pieces, sizes, strict=True):
            if isinstance(piece, Path):
                yield from _blocks_of_file(piece, size)
            else:
                yield from (memoryview(piece)[at : at + BLOCK_BYTES] for at in range(0, size, BLOCK_BYTES))

    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}", "Content-Length": str(sum(sizes))}
    return Body(blocks, headers)


def _blocks_of_file(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(min(size, BLOCK_BYTES)):
            size -= len(block)
            yield block
        if size or file.read(1):
            raise Error(f"{path} changed while it was being sent. Submit the job again once it is whole.")
