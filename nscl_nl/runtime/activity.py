"""What this process is doing to get a model ready, for an interface that has no terminal to show it in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Activity:
    name: str
    done: int = 0  # in bytes
    total: int = 0  # zero where it is not known


_under_way: list[Activity] = []


@contextmanager
def doing(name: str) -> Iterator[Activity]:
    _under_way.append(activity := Activity(name))
    try:
        yield activity
    finally:
        _under_way.remove(activity)


def current() -> Activity | None:
    return next(iter(_under_way[-1:]), None)
