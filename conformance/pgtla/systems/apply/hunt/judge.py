"""From what the servers did to a violation, or to none. What may be innocent is only a doubt."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from pgtla.audit import wal
from pgtla.audit.lsn import show_lsn
from pgtla.hunting.judgement import Kind, Violation
from pgtla.hunting.stage import Event
from pgtla.systems.apply.hunt.errors import Error
from pgtla.systems.apply.hunt.serial import Rows, Serial
from pgtla.systems.apply.hunt.watch import LOOP, Ending
from pgtla.traces import Result

_FIRST_USER_OID = 16384
# A trigger's own errors, and the time-outs that an episode asks for.
_ASKED_FOR = ("P0", "55P03", "57014")
# Bad data, constraints, deadlocks, missing objects and files, and "cannot happen".
_NEVER_PASSING = ("22", "23", "40", "42", "58", "XX")


@dataclass(frozen=True)
class Facts:
    serial: Serial
    ending: Ending
    errors: list[Error]  # of the whole episode
    wal: list[wal.Ending]  # the subscriber's
    origins: dict[str, int]  # by subscription
    rows: Rows
    positions: list[int]  # the publisher's, after each step
    wrote_locally: bool
    acts_at_prepare: bool  # the subscriber's own triggers and constraints may have, by design
    waiters: frozenset[int] = frozenset()  # local sessions that chose to wait for our applier


@dataclass
class Judge:
    facts: Facts
    validate: Callable[[str, list[Event], Hashable], Result]  # a subscription, a trace, its form
    doubts: list[str] = field(default_factory=list)

    def violation(self) -> Violation | None:
        """The gravest. It notes `doubts` on its way."""
        facts = self.facts
        if facts.wrote_locally:
            self.doubts.append(
                "a session on the subscriber wrote, which serial apply cannot follow"
            )
        if facts.serial.doubt:
            self.doubts.append(f"serial apply cannot be imitated: {facts.serial.doubt}")
        has_measure = not self.doubts
        if not facts.serial.transactions:
            self.doubts.append("no transaction was published")
        found = [
            *self._contract(),
            *([Violation("hang", facts.ending.hang)] if facts.ending.hang else []),
            *(self._rows() if has_measure else ()),
            *self._errors(has_measure=has_measure),
        ]
        return found[0] if found else None

    def _commits(self, origin: int | None) -> list[int]:
        """Apply also commits to the catalogs, under whatever position it last saw."""
        return [
            each.lsn
            for each in self.facts.wal
            if (each.kind, each.origin_id) == ("COMMIT", origin)
            and any(map(_is_table, each.writes))
        ]

    def _contract(self) -> Iterator[Violation]:
        facts = self.facts
        if self._commits(None) and not facts.wrote_locally:
            self.doubts.append("apply committed rows with no origin, so their order is not known")
            return
        for name, origin in facts.origins.items():
            published = [
                each.lsn for each in facts.serial.transactions if each.subscription == name
            ]
            owed = [
                lsn
                for lsn in published
                if (name, lsn) in facts.serial.owed and not facts.wrote_locally
            ]
            commits = self._commits(origin)
            if facts.acts_at_prepare:  # then a change may rightly have found no row
                ended = {e.lsn for e in facts.wal if (e.kind, e.origin_id) == ("COMMIT", origin)}
                owed = [lsn for lsn in owed if lsn in commits or lsn not in ended]
            events = [
                *(_event("publish", lsn, empty=lsn not in owed) for lsn in published),
                *(_event("commit", lsn) for lsn in commits),
                _event("feedback", facts.ending.confirmed[name]),
                *([{"event": "end"}] if name in facts.ending.caught_up else []),
            ]
            # The contract only compares positions.
            lsns = [*published, *commits, facts.ending.confirmed[name]]
            ranks = tuple(map(sorted(lsns).index, lsns))
            form = ranks, tuple((each["event"], each.get("empty")) for each in events)
            result = self.validate(name, events, form)
            if result.verdict == "rejected":
                yield self._worded(published, owed, commits, facts.ending.confirmed[name])
            elif result.verdict == "unknown" and published:
                self.doubts.append(f"TLC gave no verdict: {result.reason}")

    def _worded(
        self, published: list[int], owed: list[int], commits: list[int], confirmed: int
    ) -> Violation:
        """What is behind TLC's rejection."""

        def about(kind: Kind, lsn: int, words: str) -> Violation:
            step = bisect_left(self.facts.positions, lsn) + 1
            return Violation(kind, f"the transaction that commits in step {step} {words}")

        passed = max([confirmed, *commits])
        for lsn in owed:
            if lsn not in commits and lsn <= passed:
                return about("lost", lsn, "is passed over: the subscriber has no commit of it")
        for lsn, count in Counter(commits).items():
            if count > 1:
                return about("repeated", lsn, f"is committed {count} times")
            if lsn not in published:
                return Violation(
                    "wrong-rows", f"rows are committed for {show_lsn(lsn)}, which has none"
                )
        late = next(b for a, b in pairwise(commits) if b < a)
        return about("reordered", late, "is committed after a later one")

    def _rows(self) -> Iterator[Violation]:
        facts, serial = self.facts, self.facts.serial
        for name in facts.origins.keys() - facts.ending.caught_up:
            stop, commits = serial.stops.get(name), self._commits(facts.origins[name])
            if not (
                stop
                and any(each.state == stop.state for each in facts.ending.errors)
                and all(
                    lsn in commits for sub, lsn in serial.owed if sub == name and lsn < stop.lsn
                )
            ):
                last = f"; its last error is: {facts.errors[-1].message}" if facts.errors else ""
                self.doubts.append(f"apply did not get as far as serial apply{last}")
                return
        for table, expected in serial.rows.items():
            if (rows := facts.rows.get(table, [])) != expected:
                words = f"{table} has {_listed(rows)}, and under serial apply {_listed(expected)}"
                if facts.acts_at_prepare:
                    self.doubts.append(f"{words}, which two_phase may account for")
                else:
                    yield Violation("wrong-rows", words)

    def _errors(self, *, has_measure: bool) -> Iterator[Violation]:
        facts = self.facts
        committed = {each.xid for each in facts.serial.transactions}
        looping = Counter(each.state for each in facts.ending.errors)
        for state, message, xid, cycle in facts.errors:
            if state in facts.serial.errors or state.startswith(_ASKED_FOR):
                continue
            if not (state.startswith(_NEVER_PASSING) or looping[state] >= LOOP):
                continue
            of_data = state.startswith(("22", "23"))
            if of_data and (facts.acts_at_prepare or xid not in {None, *committed}):
                self.doubts.append(f"apply failed in work that had yet to commit: {message}")
            elif cycle & facts.waiters:
                self.doubts.append("apply lost a deadlock to a local session: apply-local-deadlock")
            elif has_measure or state.startswith("XX"):
                yield Violation("false-error", f"apply fails with {state}: {message}")


def _event(name: str, lsn: int, **fields: bool) -> Event:
    return {"event": name, "lsn": show_lsn(lsn), **fields}


def _is_table(file: str) -> bool:
    return file == wal.NEW_FILE or int(file.rpartition("/")[2]) >= _FIRST_USER_OID


def _listed(rows: list[str]) -> str:
    return " ".join([*rows[:6], *["..."] * (len(rows) > 6)]) or "no rows"
