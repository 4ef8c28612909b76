"""Exit statuses, and the error that stands for "no verdict"."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class Status(IntEnum):
    """What a command exits with. Of several results, the highest wins."""

    OK = 0
    VIOLATED = 1
    NO_VERDICT = 2


class PgtlaError(Exception):
    """Something the user can put right. It is printed without a traceback, and exits 2."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause}\n{self.next_step}"


def unknown_name(kind: str, name: str, known: Iterable[str], meant: str = "") -> PgtlaError:
    """The error for a `name` that is not among the `known` ones, which names the nearest.

    That is the one `meant`, if the caller can tell and it is known.
    """
    names = {each.casefold(): each for each in known}
    cause = f"There is no {kind} named '{name}'."
    if not names:
        return PgtlaError(cause, f"No {kind} is defined here.")
    like = meant if meant in names else name.casefold()
    nearest = difflib.get_close_matches(like, names, n=1, cutoff=0)[0]
    others = (
        f"Choose from: {', '.join(names.values())}." if len(names) <= 10 else "See `pgtla list`."
    )
    return PgtlaError(cause, f"The nearest is '{names[nearest]}'. {others}")
