"""Draw a round of steps: transactions on the publisher, holds on the subscriber, and faults.

Each round has keys of its own, and ends all that it begins. So one can be played without the rest.
"""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random

from pgtla.hunting.episode import Step
from pgtla.systems.apply.hunt.episode import PUBLISHER, SUBSCRIBER
from pgtla.systems.apply.hunt.features import IN_SOME_ROUNDS
from pgtla.systems.apply.hunt.ledger import Ledger, Transaction
from pgtla.systems.apply.hunt.promises import PATIENCE
from pgtla.systems.apply.hunt.schema import FILL, GATES, IMMEDIATE, Schema

Choices = Sequence[tuple[float, Callable[[], None]]]

_ALTERATIONS = (
    "ALTER v SET STATISTICS 10",
    "ADD IF NOT EXISTS w int DEFAULT 1",
    "DROP IF EXISTS w",
    "REPLICA IDENTITY FULL",
    "REPLICA IDENTITY DEFAULT",
)
_DRAWS = 10


class Round:
    def __init__(self, schema: Schema, number: int, random: Random) -> None:
        self._schema = schema
        self._random = random
        self._number = number
        resting = {each for each in IN_SOME_ROUNDS if random.random() < 0.4}
        self._has = (schema.features - resting).__contains__
        self._ledger = Ledger(schema.tables, number, random, wide=self._has("toast"))
        self._steps: list[Step] = []
        self._open: dict[str, Transaction] = {}  # by session
        self._prepared: dict[str, Transaction] = {}  # by gid
        self._holds: list[str] = []
        self._gates = 0
        self._closed_gate: int | None = None  # the next statements pass through it
        self._racing = False
        self._last: Transaction | None = None  # to have been given statements
        self._rival: Transaction | None = None  # held or streamed: changes are drawn to meet it
        self._disabled: set[str] = set()

    def draw(self) -> list[Step]:
        self._first_rows()
        if self._has("sessions") and self._has("streaming") and self._chance(0.6):
            self._begin()
            self._rival = self._last
        length = len(self._steps) + self._random.randint(3, 7)
        while len(self._steps) < length:
            self._choose([*self._writes(), *self._holding(), *self._faults()])
        while self._open or self._prepared or self._holds:
            self._choose([*self._endings(), (len(self._holds), self._release)])
        for name in sorted(self._disabled):
            self._toggle(name)
        return self._steps

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _choose(self, choices: Choices) -> None:
        weights, moves = zip(*choices, strict=True)
        if any(weights):
            self._random.choices(moves, weights)[0]()

    def _sql(
        self, on: str, statements: list[str], session: str | None = None, times: int = 1
    ) -> None:
        if statements:
            self._steps.append(Step(on=on, session=session, sql=tuple(statements), times=times))

    # Transactions

    def _writes(self) -> Choices:
        has = self._has
        return [
            (3, self._whole),
            (1 * has("bursts"), self._burst),
            (0.7 * (has("sessions") and len(self._open) < 2), self._begin),
            (1 * len(self._open), self._go_on),
            (10 * (has("spill") and bool(self._open) and not self._racing), self._spill),
            *self._endings(),
        ]

    def _endings(self) -> Choices:
        weight = 3 if self._racing else 0.5
        return [
            (weight * len(self._open), self._finish),
            (0.7 * len(self._prepared), self._resolve),
        ]

    def _first_rows(self) -> None:
        """So that there is something to update, and apply knows each table."""
        inserts = self._ledger.first_rows()
        if self._has("holds") and self._number == 0:
            inserts.append("UPDATE gate SET n = 0 WHERE id = 1")
        self._sql(PUBLISHER, ["BEGIN", *inserts, "COMMIT"] if len(inserts) > 1 else inserts)

    def _whole(self) -> None:
        self._sql(PUBLISHER, self._transaction())

    def _burst(self) -> None:
        if not self._has("truncate") or self._chance(0.5):
            self._sql(PUBLISHER, [each for _ in range(3) for each in self._transaction()])
            return
        # One that empties its tables first can be sent again and again.
        work, table = self._ledger.begin(), self._random.choice(self._schema.tables)
        if emptied := self._ledger.truncate(work, table):
            changes = [self._ledger.change(work, table) for _ in range(3)]
            last = self._ledger.truncate(work, table) if self._chance(0.5) else None
            body = [emptied, *filter(None, [*changes, self._fill(work), last])]
            self._sql(PUBLISHER, ["BEGIN", *body, "COMMIT"], times=4)
        self._ledger.end(work, commit=True)

    def _transaction(self) -> list[str]:
        work = self._ledger.begin()
        body, ending = self._statements(work), self._ending(work)
        is_plain = len(body) == 1 and "SAVEPOINT" not in body[0] and ending == "COMMIT"
        return body if is_plain else ["BEGIN", *body, ending]

    def _begin(self) -> None:
        session = "b" if "a" in self._open else "a"
        work = self._open[session] = self._ledger.begin()
        self._sql(PUBLISHER, ["BEGIN", *self._statements(work, large=0.8)], session)

    def _go_on(self) -> None:
        session = self._random.choice(list(self._open))
        self._sql(PUBLISHER, self._statements(self._open[session], large=0.4), session)

    def _spill(self) -> None:
        """Have the leader send one block through a file, as it does if a worker's queue is full."""
        session = self._random.choice(list(self._open))
        if fill := self._fill(self._open[session]):
            reload = "SELECT pg_reload_conf()"
            self._sql(SUBSCRIBER, [f"ALTER SYSTEM SET {IMMEDIATE} = immediate", reload], "admin")
            self._sql(PUBLISHER, [fill], session)
            self._sql(SUBSCRIBER, [f"ALTER SYSTEM RESET {IMMEDIATE}", reload], "admin")
            self._race()

    def _finish(self) -> None:
        session = self._random.choice(list(self._open))
        self._sql(PUBLISHER, [self._ending(self._open.pop(session), rollback=0.5)], session)

    def _ending(self, work: Transaction, rollback: float = 0.25) -> str:
        if self._has("prepare") and len(self._prepared) < 3 and self._chance(0.4):
            gid = next(each for each in "pqr" if each not in self._prepared)
            self._prepared[gid] = work
            return f"PREPARE TRANSACTION '{gid}'"
        return self._end(work, 0 if self._racing and rollback < 0.5 else rollback)

    def _resolve(self) -> None:
        gid = self._random.choice(list(self._prepared))
        self._sql(PUBLISHER, [f"{self._end(self._prepared.pop(gid), 0.4)} PREPARED '{gid}'"])

    def _end(self, work: Transaction, rollback: float) -> str:
        commit = not (self._has("rollbacks") and self._chance(rollback))
        self._ledger.end(work, commit=commit)
        return "COMMIT" if commit else "ROLLBACK"

    def _statements(self, work: Transaction, large: float = 0.15) -> list[str]:
        """In a race they are few, since one dependency that is seen hides those that are not."""
        wanted = self._random.choice([1, 1, 1, 2] if self._racing else [1, 2, 3])
        drawn, self._last = list[str](), work
        if self._has("savepoints") and not work.savepoints and self._chance(0.5):
            drawn, wanted = [self._savepoint(work)], wanted + 1
        for _ in range(_DRAWS):
            rival = self._rival if len(drawn) == wanted - 1 else None
            if len(drawn) < wanted and (statement := self._statement(work, rival)):
                drawn.append(statement)
        if self._chance(large) and (fill := self._fill(work)):
            drawn.append(fill)
        if work.savepoints and self._chance(0.3):
            drawn.append(self._savepoint(work))
        gate = self._closed_gate
        if gate and self._ledger.lock(work, (), [("gate", gate)]):
            self._closed_gate = None
            place = 0 if self._chance(0.8) else self._random.randint(0, len(drawn))
            drawn.insert(place, f"UPDATE gate SET n = n + 1 WHERE id = {gate}")
        return drawn

    def _statement(self, work: Transaction, rival: Transaction | None) -> str | None:
        has, random, ledger = self._has, self._random, self._ledger
        table = random.choice(self._schema.tables)
        can_alter = has("alter") and table.has_key and table.name != "other"
        choices: list[tuple[float, Callable[[], str | None]]] = [
            (6, partial(ledger.change, work, table, rival)),
            (0.3 * has("streaming"), partial(self._fill, work)),
            (0.5 * has("savepoints"), partial(self._savepoint, work)),
            (1.2 * has("truncate"), partial(ledger.truncate, work, table)),
            (0.3 * has("truncate") * has("streaming"), partial(self._empty, work)),
            (1.2 * can_alter, partial(self._alter, work, table.name)),
        ]
        weights, statements = zip(*choices, strict=True)
        statement: str | None = random.choices(statements, weights)[0]()
        return statement

    def _fill(self, work: Transaction) -> str | None:
        table = self._random.choice(["bulk", "bulk", "unpublished"])
        is_free = self._has("streaming") and self._ledger.lock(work, [table])
        return FILL.format(table) if is_free else None

    def _empty(self, work: Transaction) -> str | None:
        return "TRUNCATE bulk" if self._ledger.lock(work, (), ["bulk"]) else None

    def _alter(self, work: Transaction, table: str) -> str | None:
        is_free = self._ledger.lock(work, (), [table])
        return f"ALTER TABLE {table} {self._random.choice(_ALTERATIONS)}" if is_free else None

    def _savepoint(self, work: Transaction) -> str:
        chance = self._random.random()
        if not work.savepoints or chance < 0.15:
            work.savepoints.append((len(work.locks), len(work.undo)))
            return "SAVEPOINT s"
        if chance < 0.3:
            work.savepoints.pop()
            return "RELEASE s"
        self._ledger.roll_back(work, work.savepoints[-1])
        return "ROLLBACK TO s"

    # Holds

    def _holding(self) -> Choices:
        can_hold = len(self._holds) < 2
        return [
            (10 * (self._has("holds") and can_hold), self._race),
            (1.5 * (self._has("table-locks") and can_hold), self._hold_table),
            (1 * len(self._holds), self._release),
        ]

    def _race(self) -> None:
        """One transaction is held, and what comes next has its chance to overtake."""
        if not self._has("holds") or len(self._holds) > 1 or self._gates == GATES:
            return
        gate = 0
        if not (self._schema.trigger_waits and self._chance(0.7)):
            gate = self._closed_gate = self._gates = self._gates + 1
        self._hold(f"SELECT FROM gate WHERE id = {gate} FOR UPDATE")
        self._racing = True
        can_begin = self._has("sessions") and self._has("streaming") and len(self._open) < 2
        self._choose([(4, self._whole), (can_begin, self._begin)])
        self._rival = self._last
        for _ in range(self._random.choice([1, 1, 2])):
            self._choose(self._writes())
        self._racing, self._rival = False, None
        if self._has("local-wait") and len(self._holds) == 1 and self._chance(0.5):
            self._wait_for_apply()
        if self._chance(0.4):
            self._choose(self._faults())
        if self._holds and self._chance(0.85):
            self._release()
            if self._chance(0.25):
                self._choose(self._faults())

    def _wait_for_apply(self) -> None:
        """If that closes a cycle, the session is to be the first that looks for one."""
        waits = [f"SET LOCAL lock_timeout = '{PATIENCE}s'", "SET LOCAL deadlock_timeout = '40ms'"]
        lock = f"LOCK {self._random.choice(self._schema.tables).name} IN SHARE MODE"
        self._sql(SUBSCRIBER, ["SELECT pg_sleep(0.15)", *waits, lock], self._holds[0])

    def _hold_table(self) -> None:
        mode = self._random.choice(["SHARE", "ACCESS EXCLUSIVE"])
        self._hold(f"LOCK {self._random.choice(self._schema.tables).name} IN {mode} MODE")

    def _hold(self, statement: str) -> None:
        self._holds.append("y" if "x" in self._holds else "x")
        self._sql(SUBSCRIBER, ["BEGIN", statement], self._holds[-1])

    def _release(self) -> None:
        """A commit would flush the WAL."""
        session = self._holds.pop(self._random.randrange(len(self._holds)))
        self._sql(SUBSCRIBER, ["ROLLBACK"], session)

    # Faults

    def _faults(self) -> Choices:
        has, random = self._has, self._random
        has_workers = self._schema.major >= 16
        fault = partial(partial, self._fault)
        either = random.choice([PUBLISHER, SUBSCRIBER])
        subscription = random.choice(list(self._schema.subscriptions))
        return [
            (1 * has("disable") + len(self._disabled), partial(self._toggle, subscription)),
            (1 * has("checkpoints"), partial(self._sql, either, ["CHECKPOINT"])),
            (1.5 * has("restart-apply"), fault(SUBSCRIBER, "restart-apply")),
            (0.3 * has("restart-apply") * has_workers, fault(SUBSCRIBER, "end-workers")),
            (1 * has("cut"), fault(PUBLISHER, "cut")),
            (0.7 * has("restart-subscriber"), fault(SUBSCRIBER, "restart")),
            (1 * has("crash-subscriber"), fault(SUBSCRIBER, "crash")),
            (0.7 * has("crash-publisher"), fault(PUBLISHER, "crash")),
        ]

    def _toggle(self, name: str) -> None:
        self._disabled ^= {name}
        verb = "DISABLE" if name in self._disabled else "ENABLE"
        self._sql(SUBSCRIBER, [f"ALTER SUBSCRIPTION {name} {verb}"])

    def _fault(self, on: str, do: str) -> None:
        self._steps.append(Step(on=on, do=do))
        if do in ("crash", "restart") and on == SUBSCRIBER:
            self._holds.clear()
        while do == "crash" and on == PUBLISHER and self._open:
            self._ledger.end(self._open.popitem()[1], commit=False)
