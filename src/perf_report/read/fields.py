"""Typed access to a JSON object. A value of the wrong type is an error that names its place."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TypeVar

from ..model import ReportError

T = TypeVar("T")
_NOT_FINITE = ("nan", "-nan", "inf", "-inf")
# Keeps every product and quotient of two figures within a float.
_LARGEST = 1e30


class Fields:
    """A missing key and null both read as None, or as empty for a list or an object."""

    def __init__(self, value: object, place: str = "") -> None:
        if not isinstance(value, dict):
            raise _mismatch(place or "the top level", "an object", value)
        self._values: dict[str, object] = value
        self._place = place

    def has(self, key: str) -> bool:
        return self._values.get(key) is not None

    def names(self) -> list[str]:
        return list(self._values)

    def required(self, key: str, read: Callable[[str], T | None]) -> T:
        value = read(key)
        if value is None:
            raise ReportError(f"{self._place_of(key)} is missing")
        return value

    def text(self, key: str) -> str | None:
        return self._optional(key, _text)

    def is_true(self, key: str) -> bool:
        """-J writes its booleans as strings."""
        return self.text(key) == "true"

    def number(self, key: str) -> float | None:
        return self._optional(key, _number)

    def integer(self, key: str) -> int | None:
        return self._optional(key, _integer)

    def count(self, key: str) -> int | None:
        return self._optional(key, _count)

    def child(self, key: str) -> Fields:
        return self._optional(key, Fields) or Fields({}, self._place_of(key))

    def children(self, key: str) -> list[Fields]:
        return self._list(key, Fields)

    def texts(self, key: str) -> list[str]:
        return self._list(key, _text)

    def text_lists(self, key: str) -> list[list[str]]:
        return self._list(key, lambda items, place: Fields({place: items}).texts(place))

    def counts(self, key: str) -> list[int]:
        return self._list(key, _count)

    def numbers(self, key: str) -> list[float]:
        return [number for number in self._list(key, _number) if number is not None]

    def text_map(self, key: str) -> dict[str, str]:
        child = self.child(key)
        return {name: text for name in child.names() if (text := child.text(name)) is not None}

    def _place_of(self, key: str) -> str:
        return f"{self._place}.{key}" if self._place else key

    def _optional(self, key: str, convert: Callable[[object, str], T]) -> T | None:
        value = self._values.get(key)
        return None if value is None else convert(value, self._place_of(key))

    def _list(self, key: str, convert: Callable[[object, str], T]) -> list[T]:
        items = self._values[key] if self.has(key) else []
        if not isinstance(items, list):
            raise _mismatch(self._place_of(key), "a list", items)
        return [convert(item, f"{self._place_of(key)}[{index}]") for index, item in enumerate(items)]


def _mismatch(place: str, expected: str, found: object) -> ReportError:
    if isinstance(found, dict):
        shown = "an object"
    elif isinstance(found, list):
        shown = "a list"
    else:
        shown = json.dumps(found)[:40]
    return ReportError(f"{place} should be {expected}, not {shown}")


def _text(value: object, place: str) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, (bool, int, float)):
        return json.dumps(value)
    if not isinstance(value, str):
        raise _mismatch(place, "a string", value)
    return value


def _number(value: object, place: str) -> float | None:
    if isinstance(value, (str, float)) and str(value).lower() in _NOT_FINITE:
        return None
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value < _LARGEST:
        raise _mismatch(place, "a number, zero or more", value)
    return float(value) if value > 1 / _LARGEST else 0.0


def _integer(value: object, place: str) -> int:
    # -J writes the root as a padded string and the count of wrong elements as a float.
    try:
        if isinstance(value, (str, int, float)) and not isinstance(value, bool):
            whole = int(value)
            if abs(whole) < _LARGEST and float(whole) == float(value):
                return whole
    except (ValueError, OverflowError):
        pass
    raise _mismatch(place, "a whole number", value)


def _count(value: object, place: str) -> int:
    whole = _integer(value, place)
    if whole < 0:
        raise _mismatch(place, "zero or more", value)
    return whole
