"""What came of playing an episode."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from pgtla.errors import PgtlaError
from pgtla.scenarios.outcome import Check
from pgtla.traces import Result

Kind = Literal[
    "leak", "false-error", "hang", "wrong-rows", "reordered", "repeated", "lost", "crash"
]
"""From the mildest to the gravest."""

gravity = get_args(Kind).index


class Violation(NamedTuple):
    kind: Kind
    detail: str


@dataclass
class Judgement:
    """A `violation` stands even if something is in `doubt`, or there is a `shortfall`."""

    violation: Violation | None = None
    doubt: PgtlaError | None = None
    shortfall: PgtlaError | None = None  # all was judged, but what it asked for did not happen
    story: list[str] = field(default_factory=list)
    reached: set[str] = field(default_factory=set)  # in any words: the search favours new ones
    traits: set[str] = field(default_factory=set)  # that the playing had, beside the episode's own
    files: dict[str, str] = field(default_factory=dict)  # logs and traces, by name
    traces: list[Result] = field(default_factory=list)
    steps: Result | None = None  # of an instrumented build's log, judged by its own design
    checks: list[Check] = field(default_factory=list)  # that a scenario reports, passed or not
    tap: Callable[[], str] | None = None  # writes the episode as a test, which needs no server
