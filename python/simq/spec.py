"""Turns a dict with arrays, paths and jobs in it into the JSON and the files that the server takes."""

import cmath
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .connection import Body
from .errors import InvalidJob
from .form import Content, form_body
from .handle import Job
from .schema import Place

# The server takes 200 bytes. This leaves room for a number, where two files have one name.
LONGEST_NAME_BYTES = 190


@dataclass(frozen=True)
class File:
    """An input file that exists only in memory: {"structure": File("dimer.xyz", text)}."""

    name: str
    data: bytes | str = field(repr=False)


def body_of(spec: Mapping[str, Any], schemas: dict[str, Any]) -> Body:
    """Leaves `spec` as it is."""
    encoder = _Encoder()
    text = json.dumps(encoder.encode(spec, Place.of_job(schemas, spec.get("type")))).encode()
    return form_body(text, encoder.files) if encoder.files else Body.of_json(text)


class _Encoder:
    def __init__(self) -> None:
        self.files: dict[str, Content] = {}

    def encode(self, value: Any, place: Place) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float | np.floating | complex | np.complexfloating):
            return _number(complex(value), place)
        if isinstance(value, Job):
            return value.id if place.pointer.startswith("/after") else {"job": value.id}
        if isinstance(value, File | os.PathLike):
            return {"file": self._add_file(value, place)}
        if isinstance(value, Mapping):
            return self._object(value, place)
        if isinstance(value, list | tuple | range):
            return self._list(value, place)
        if hasattr(value, "__array__"):
            return self._array(value, place)
        raise InvalidJob(f"A job cannot hold a {type(value).__name__}.", field=place.pointer)

    def _object(self, members: Mapping[Any, Any], place: Place) -> dict[str, Any]:
        # Beside "job", a file is one of that job's. Elsewhere "file" may be a user's name for a constant or a probe.
        names_own_file = place.takes_file and members.get("job") is None
        encoded: dict[str, Any] = {}
        for key, value in members.items():
            inner = place.member(str(key))
            if key == "job" and isinstance(value, Job):
                encoded[key] = value.id
            elif key == "file" and names_own_file and isinstance(value, str | File | os.PathLike):
                encoded[key] = self._add_file(value, inner)
            else:
                encoded[str(key)] = self.encode(value, inner)
        return encoded

    def _list(self, items: Sequence[Any], place: Place) -> list[Any]:
        # In a field's nested lists a complex number is a pair, where anywhere else it is an expression.
        return [
            _pair(item, place) if isinstance(item, complex | np.complexfloating) else self.encode(item, place.item(at))
            for at, item in enumerate(items)
        ]

    def _array(self, value: Any, place: Place) -> Any:
        if np.ma.is_masked(value):
            raise InvalidJob("The array has masked entries. Give them values, with .filled().", field=place.pointer)
        array = np.asarray(value)
        if array.ndim == 0:
            return self.encode(array[()], place)
        # At an unknown place the server should name the key at fault, and not find a huge list too long.
        if array.dtype.kind in "biufc" and (place.takes_file or not place.is_known):
            return {"file": self._add(place.pointer.strip("/").replace("/", "_") + ".npy", _npy(array))}
        if array.dtype.kind in "iuf" and array.itemsize <= np.dtype(float).itemsize and np.isfinite(array).all():
            return array.tolist()
        return self._list(array.tolist(), place)

    def _add_file(self, source: str | File | os.PathLike[str], place: Place) -> str:
        if isinstance(source, File):
            return self._add(source.name, source.data.encode() if isinstance(source.data, str) else source.data)
        path = Path(source).expanduser().absolute()
        if not path.is_file():
            raise InvalidJob(f"There is no file {path}.", field=place.pointer)
        return self._add(path.name, path)

    def _add(self, wanted: str, content: Content) -> str:
        """Returns a name that the server takes, and that no other content has."""
        plain = re.sub(r'[\x00-\x1f\x7f"/\\]|^\.|^$', "_", wanted)
        plain = plain.encode(errors="replace")[-LONGEST_NAME_BYTES:].decode(errors="ignore")
        name, count = plain, 1
        while self.files.setdefault(name, content) != content:
            count += 1
            name = f"{count}_{plain}"
        return name


def _pair(number: Any, place: Place) -> list[float]:
    if not cmath.isfinite(number):
        raise InvalidJob(f"A number must be finite, and this is {number}.", field=place.pointer)
    return [float(number.real), float(number.imag)]


def _number(number: complex, place: Place) -> float | str:
    real, imaginary = _pair(number if number.imag else number.real, place)
    return f"{real!r} + ({imaginary!r})*i" if imaginary else real


def _npy(array: NDArray[Any]) -> bytes:
    """A copy, so that each attempt sends the same bytes even if another thread changes the array."""
    dtype = {"c": "<c8" if array.itemsize == 8 else "<c16", "f": "<f4" if array.itemsize == 4 else "<f8"}
    stream = io.BytesIO()
    np.save(stream, np.ascontiguousarray(array, dtype.get(array.dtype.kind, "<f8")))
    return stream.getvalue()
