"""Finds the places in a job that take a file.

An array is uploaded where it is a field, but is a plain list where it is a range or a point. The server's OpenAPI
document says which is which, so this module knows no job type and needs no change when one is added.
"""

from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]


class Place:
    """A place in a job, with every form that a value there may have. An unknown key has none."""

    def __init__(self, schemas: Json, forms: Iterable[Any], pointer: str = "") -> None:
        self.pointer = pointer
        self._schemas = schemas
        self._forms = list(self._flatten(forms))

    @classmethod
    def of_job(cls, schemas: Json, job_type: object) -> "Place":
        names = schemas["JobSpec"]["discriminator"]["mapping"]
        name = names.get(str(job_type).lower())
        return cls(schemas, [{"$ref": name}] if name else [])

    def _flatten(self, forms: Iterable[Any]) -> Iterator[Json]:
        for form in forms:
            if isinstance(form, dict):
                yield form
                yield from self._flatten(form.get("anyOf", []) + form.get("oneOf", []))
                if "$ref" in form:
                    yield from self._flatten([self._schemas[form["$ref"].rpartition("/")[2]]])

    def member(self, key: str) -> "Place":
        forms = (form.get("properties", {}).get(key, form.get("additionalProperties")) for form in self._forms)
        return Place(self._schemas, forms, f"{self.pointer}/{key}")

    def item(self, index: int) -> "Place":
        return Place(self._schemas, (form.get("items", {}) for form in self._forms), f"{self.pointer}/{index}")

    @property
    def is_known(self) -> bool:
        return bool(self._forms)

    @property
    def takes_file(self) -> bool:
        return any("file" in form.get("properties", {}) for form in self._forms)
