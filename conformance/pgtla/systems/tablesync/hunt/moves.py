"""Draw an episode's steps, one move after another. No move knows what came of an earlier one."""

from collections.abc import Iterator, Sequence
from random import Random

from pgtla.hunting.episode import Step
from pgtla.hunting.game import Feature
from pgtla.hunting.subscribed.moves import REFRESH, SUBSCRIBER, alter, one_of, sql, subscribe
from pgtla.systems.tablesync.hunt.stage import PUBLISHER

FEATURES = {
    "more-tables": Feature("Two to four tables.", 0.8),
    "binary": Feature("binary = true.", 0.2),
    "one-sync-worker": Feature("Tables are copied one at a time.", 0.1),
    "removal": Feature("A table is removed by REFRESH, is emptied, and may be added again.", 0.35),
    "sessions": Feature("Transactions that stay open over several steps.", 0.3),
    "rollbacks": Feature("Transactions that roll back.", 0.3),
    "holds": Feature("A row holds up the copy, the catch-up or apply, whichever meets it.", 0.9),
    "restart-apply": Feature("The apply worker is terminated.", 0.5),
    "end-sync": Feature("The sync workers are terminated.", 0.35),
    "disable": Feature("DISABLE, and later ENABLE.", 0.15),
    "cut": Feature("The connections are cut.", 0.15),
    "checkpoints": Feature("CHECKPOINT on either server.", 0.3),
    "restart-subscriber": Feature("The subscriber shuts down and starts.", 0.06),
    "crash-subscriber": Feature("The subscriber is killed.", 0.25),
    "crash-publisher": Feature("The publisher is killed.", 0.15),
}

_FAULTS = {
    "restart-apply": Step(on=SUBSCRIBER, do="restart-apply"),
    "end-sync": Step(on=SUBSCRIBER, do="end-sync"),
    "cut": Step(on=PUBLISHER, do="cut"),
    "restart-subscriber": Step(on=SUBSCRIBER, do="restart"),
    "crash-subscriber": Step(on=SUBSCRIBER, do="crash"),
    "crash-publisher": Step(on=PUBLISHER, do="crash"),
}


class Moves:
    def __init__(self, features: frozenset[str], random: Random) -> None:
        self._has = features.__contains__
        self._random = random
        self.tables = ["t", "u", "v", "w"][
            : random.randint(2, 4) if self._has("more-tables") else 1
        ]
        self._subscribed: list[str] = []
        self._faults = [step for name, step in _FAULTS.items() if self._has(name)]
        self._rows = 0
        self._gates: list[int] = []
        self._exists = self._is_open = self._is_disabled = False

    def draw(self, dice: Sequence[Random]) -> Iterator[Step]:
        """While nothing is held a table is likely to join, and otherwise a fault to come."""
        has = self._has
        for self._random in dice:
            is_held = bool(self._gates)
            may_add = not self._is_disabled and len(self._subscribed) < len(self.tables)
            may_remove = has("removal") and self._subscribed and not self._is_disabled
            weights = {
                self._write: 3,
                self._in_session: 2 * has("sessions"),
                self._release: 3 * is_held,
                self._add: (1 if is_held else 6) * may_add,
                self._remove: bool(may_remove),
                self._fault: (2.5 if is_held else 1) * bool(self._faults and self._exists),
                self._switch: (has("disable") and self._exists) + 2 * self._is_disabled,
                self._checkpoint: has("checkpoints"),
            }
            yield from one_of(self._random, weights)
        if not self._subscribed:
            yield from self._add() if not self._is_disabled else ()
        yield from self._end_session()
        yield from (sql(PUBLISHER, self._insert(table)) for table in self._subscribed)

    def _insert(self, table: str | None = None) -> str:
        """As a rule into the table that joined last."""
        self._rows += 1
        choices = self._subscribed[-1:] if self._random.random() < 0.7 else ()
        table = table or self._random.choice(choices or self.tables)
        return f"INSERT INTO {table} VALUES ({self._rows})"

    def _hold(self, chance: float = 0.5) -> Iterator[Step]:
        if self._has("holds") and self._random.random() < chance:
            self._gates.append(self._rows + 1)
            yield sql(SUBSCRIBER, f"SELECT pg_advisory_lock({self._gates[-1]})", session="x")

    def _release(self) -> Iterator[Step]:
        gate = self._gates.pop(min(self._random.choices(range(len(self._gates)), k=3)))
        yield sql(SUBSCRIBER, f"SELECT pg_advisory_unlock({gate})", session="x")

    def _write(self) -> Iterator[Step]:
        yield from self._hold()
        if self._random.random() < 0.8:
            yield sql(PUBLISHER, *(self._insert() for _ in range(self._random.randint(1, 3))))
        else:
            yield sql(PUBLISHER, "BEGIN", self._insert(), self._insert(), "COMMIT")

    def _in_session(self) -> Iterator[Step]:
        if self._is_open:
            yield from self._end_session()
        else:
            yield from self._hold()
            self._is_open = True
            yield sql(PUBLISHER, "BEGIN", self._insert(), session="a")

    def _end_session(self) -> Iterator[Step]:
        if self._is_open:
            self._is_open = False
            is_undone = self._has("rollbacks") and self._random.random() < 0.5
            yield sql(PUBLISHER, "ROLLBACK" if is_undone else "COMMIT", session="a")

    def _add(self) -> Iterator[Step]:
        table = self._random.choice([each for each in self.tables if each not in self._subscribed])
        self._subscribed.append(table)
        if self._random.random() < 0.9:  # something to copy
            yield from self._hold(0.9)
            yield sql(PUBLISHER, self._insert(table))
        yield sql(PUBLISHER, f"ALTER PUBLICATION pub ADD TABLE {table}")
        if self._exists:
            yield REFRESH
        else:
            yield from self._end_session()  # or the slot's creation would wait for it
            self._exists = True
            yield subscribe(*["binary"] * self._has("binary"))

    def _remove(self) -> Iterator[Step]:
        self._subscribed.remove(table := self._random.choice(self._subscribed))
        yield from self._end_session()  # or the drop of a sync slot might wait for it
        yield sql(PUBLISHER, f"ALTER PUBLICATION pub DROP TABLE {table}")
        yield sql(SUBSCRIBER, *REFRESH.sql, f"TRUNCATE {table}")

    def _fault(self) -> Iterator[Step]:
        yield (fault := self._random.choice(self._faults))
        if fault.do in ("crash", "restart") and fault.on == SUBSCRIBER:
            self._gates.clear()
        elif fault.do == "crash":
            self._is_open = False

    def _switch(self) -> Iterator[Step]:
        self._is_disabled ^= True
        yield alter("DISABLE" if self._is_disabled else "ENABLE")

    def _checkpoint(self) -> Iterator[Step]:
        yield sql(self._random.choice([PUBLISHER, SUBSCRIBER]), "CHECKPOINT")
