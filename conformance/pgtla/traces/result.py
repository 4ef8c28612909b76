"""The verdict on one trace, and how it reads."""

from typing import Literal

import msgspec

from pgtla.errors import Status
from pgtla.traces.refusal import printable

Verdict = Literal["accepted", "rejected", "unknown"]

_STATUS = {"accepted": Status.OK, "rejected": Status.VIOLATED, "unknown": Status.NO_VERDICT}


class Coverage(msgspec.Struct, frozen=True):
    """How often each of the format's events came, and which of the spec's actions were taken."""

    events: dict[str, int]
    actions: dict[str, bool]


class Fact(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value that made a guard false, and the line `since` which it has been so, if that is known.

    A `partial` value is the part of a large set that the event touched.
    """

    expression: str
    value: str
    partial: bool = False
    since: int | None = None
    file: str | None = None

    def __str__(self) -> str:
        since = f", since {_line(self.since, self.file)}" if self.since else ""
        return f"{self.expression} {'includes' if self.partial else 'is'} {self.value}{since}"


class EarlierLine(msgspec.Struct, frozen=True, omit_defaults=True):
    """A line that set such a value. `file` is given if it is not the result's `trace`."""

    line: int
    event: str
    file: str | None = None

    def __str__(self) -> str:
        return f"{_line(self.line, self.file)}: {self.event}"


def _line(number: int, file: str | None) -> str:
    return f"line {number} of {file}" if file else f"line {number}"


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of `pgtla validate --json`. docs/traces.md explains the fields."""

    trace: str
    verdict: Verdict
    events: int
    complete: bool
    spec: str | None = None
    design: str | None = None
    line: int | None = None
    reason: str | None = None
    next_step: str | None = None
    event: str | None = None
    guard: str | None = None
    expected: str | None = None
    failure: str | None = None
    place: str | None = None
    values: tuple[Fact, ...] = ()
    earlier: tuple[EarlierLine, ...] = ()
    state: dict[str, str] | None = None
    warnings: tuple[str, ...] = ()
    coverage: Coverage | None = None
    files: tuple[str, ...] = ()
    transactions: int | None = None
    defaults: dict[str, str] | None = None
    test: str | None = None
    subscription: str | None = None
    subscription_name: str | None = None
    subscriptions: int | None = None
    idle: bool = False
    counted: str | None = None
    settings: str = ""

    @property
    def status(self) -> Status:
        return _STATUS[self.verdict]

    @property
    def unit(self) -> str:
        """What `transactions` counts."""
        return self.counted or "transaction"

    @property
    def label(self) -> str:
        """The test and the subscription that it is about, if it is about one."""
        who = self.subscription and f"subscription {self.subscription}"
        if self.subscription_name:
            who = f"{self.subscription_name} ({self.subscription})"
        return ", ".join(filter(None, (self.test, who)))

    def describe(self, *, state: bool = False) -> str:
        """The result for people. With `state`, a rejection shows the spec's variables too."""
        name = " + ".join(self.files) if self.files and self.verdict == "accepted" else self.trace
        if self.test and (not self.line or self.test == self.trace):
            name = self.label
        elif self.test or self.subscription:
            name = f"{self.label}, in {self.trace}" if self.test else f"{name}, {self.label}"
        lines = [f"{name}: {self._headline()}", *(f"  {each}" for each in self._details())]
        if state and self.state:
            lines.append("  the state before it:")
            lines += [f"    {name} = {value}" for name, value in self.state.items()]
        return "\n".join(map(printable, lines))

    def _headline(self) -> str:
        at = f" at line {self.line}" if self.line else ""
        if self.idle and self.test:
            return f"no verdict. {self.reason}"
        if self.verdict == "unknown":
            return f"no verdict{at}"
        judge = f"{self.spec}, design {self.design}" if self.design else self.spec
        if self.settings:
            judge = f"{judge} with {self.settings}"
        if self.verdict == "rejected":
            return f"rejected{at} ({judge})"
        size = _counted(self.events, "event")
        if self.transactions:
            size += f", {_counted(self.transactions, self.unit)}"
        elif self.transactions == 0:
            size += f", but no {self.unit} to judge"
        if self.subscriptions:
            size += f", {_counted(self.subscriptions, 'subscription')}"
        if self.complete:
            return f"accepted ({judge}; {size})"
        why = "" if self.test else ", for it has no end"
        return f"accepted as a prefix{why} ({judge}; {size})"

    def _details(self) -> list[str]:
        details: list[str | None]
        if self.idle and self.test:
            details = []
        elif self.verdict == "unknown":
            details = [*(self.reason or "").split("\n"), self.next_step]
        else:
            details = [self.event, self.expected, self.failure]
            details += [f"  {fact}" for fact in self.values]
            details += ["earlier:" if self.earlier else None, *(f"  {e}" for e in self.earlier)]
        if self.defaults:
            values = ", ".join(f"{name} = {value}" for name, value in self.defaults.items())
            details.append(f"with the catalogue's defaults for: {values}")
        details += [f"warning: {warning}" for warning in self.warnings]
        if self.coverage:
            details += _tally("events seen", self.coverage.events)
            details += _tally("actions taken", self.coverage.actions)
        return [each for each in details if each]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _tally(what: str, counts: dict[str, int] | dict[str, bool]) -> list[str]:
    missing = [name for name, count in counts.items() if not count]
    tally = f"{what}: {len(counts) - len(missing)} of {len(counts)}"
    return [f"{tally}; not {', '.join(missing)}" if missing else tally]
