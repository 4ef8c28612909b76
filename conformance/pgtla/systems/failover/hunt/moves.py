"""Draw an episode's steps, one move after another. No move knows what came of an earlier one."""

from collections.abc import Iterator, Sequence
from random import Random

from pgtla.hunting.episode import Step
from pgtla.hunting.game import Feature
from pgtla.hunting.subscribed import moves
from pgtla.hunting.subscribed.moves import REFRESH, SUBSCRIBER, alter, one_of, sql
from pgtla.systems.failover.hunt.stage import PRIMARY, STANDBY

FEATURES = {
    "refresh": Feature("The table is added by REFRESH, and may be removed and added again.", 0.7),
    "resubscribe": Feature("The subscription is dropped, and created again.", 0.2),
    "sessions": Feature("Transactions that stay open over several steps.", 0.3),
    "prepare": Feature("Prepared transactions, with two_phase unless there is a REFRESH.", 0.3),
    "two-phase-switch": Feature("From version 18, two_phase is switched on and off.", 0.4),
    "rollbacks": Feature("Transactions that roll back.", 0.3),
    "lag": Feature("The standby stops, and may start again.", 0.7),
    "sync-worker": Feature("Slots are synced by the worker, and not by the function.", 0.2),
    "checkpoints": Feature("CHECKPOINT on the primary or the standby.", 0.5),
    "restart-apply": Feature("The apply worker is terminated.", 0.3),
    "disable": Feature("DISABLE, and later ENABLE.", 0.25),
    "crash-primary": Feature("The primary is killed, and comes back.", 0.15),
    "promotion": Feature("The primary is lost, and the standby promoted if it is ready.", 0.9),
}

SYNC = Step(on=STANDBY, do="sync")


def subscribe(*options: str) -> Step:
    """Apply flushes each commit, and so confirms it at once."""
    return moves.subscribe("failover", "synchronous_commit = on", *options)


class Moves:
    def __init__(self, features: frozenset[str], major: int) -> None:
        self._has = has = features.__contains__
        # two_phase forbids a REFRESH that copies.
        may_prepare_here = has("prepare") and not has("refresh")
        self._switches = may_prepare_here and has("two-phase-switch") and major >= 18
        self._two_phase = may_prepare_here and not self._switches
        self.is_published = self._is_subscribed = not has("refresh")
        self._rows = 0
        self._prepared: list[int] = []
        self._is_open = self._is_disabled = self._lags = False
        self._has_synced = False  # in the last move

    def draw(self, dice: Sequence[Random]) -> Iterator[Step]:
        """Four fifths of the moves come before the promotion."""
        has = self._has
        yield self._subscribe()
        if dice[0].random() < 0.9:
            yield SYNC
        cut = len(dice) * 4 // 5
        for self._random in dice[:cut]:
            # Creating a slot waits for what is open, and dropping a sync slot may.
            is_calm = not (self._prepared or self._is_open or self._is_disabled)
            weights = {
                self._write: 3,
                self._in_session: 2 * has("sessions"),
                self._prepare: 2 * has("prepare"),
                self._refresh: has("refresh") * is_calm * 2.5,
                self._resubscribe: has("resubscribe") * is_calm * (not self._lags),
                self._switch_two_phase: self._switches * (not (self._two_phase and self._prepared)),
                self._lag: has("lag") * (0.5 if self._lags else 2.5),
                self._sync: 2 * (not (self._lags or self._has_synced)),
                self._checkpoint: 1.5 * has("checkpoints"),
                self._restart_apply: has("restart-apply"),
                self._switch: has("disable") + self._is_disabled,
                self._crash: has("crash-primary"),
            }
            self._has_synced = False
            yield from one_of(self._random, weights)
        yield from self._end_session()
        if has("promotion"):
            yield Step(on=STANDBY, do="promote")
            self._is_disabled = False
        elif self._is_disabled:
            yield from self._switch()
        if not self._is_subscribed:  # a promotion may have undone an ADD or a DROP
            yield from (sql(PRIMARY, "ALTER PUBLICATION pub SET TABLE t"), REFRESH)
        for self._random in dice[cut:]:
            weights = {
                self._write: 3,
                self._prepare: 4 * has("prepare"),
                self._restart_apply: has("restart-apply"),
            }
            yield from one_of(self._random, weights)

    def _subscribe(self) -> Step:
        return subscribe(*["two_phase"] * self._two_phase)

    def _insert(self) -> str:
        self._rows += 1
        return f"INSERT INTO t VALUES ({self._rows})"

    def _outcome(self) -> str:
        return "ROLLBACK" if self._has("rollbacks") and self._random.random() < 0.5 else "COMMIT"

    def _write(self) -> Iterator[Step]:
        yield sql(PRIMARY, self._insert())

    def _in_session(self) -> Iterator[Step]:
        if self._is_open:
            yield from self._end_session()
        else:
            self._is_open = True
            yield sql(PRIMARY, "BEGIN", self._insert(), session="a")

    def _end_session(self) -> Iterator[Step]:
        if self._is_open:
            self._is_open = False
            yield sql(PRIMARY, self._outcome(), session="a")

    def _prepare(self) -> Iterator[Step]:
        """None begins while the standby lags, since a promotion might lose it."""
        if self._prepared and (self._lags or self._random.random() < 0.7):
            yield sql(PRIMARY, f"{self._outcome()} PREPARED '{self._prepared.pop(0)}'")
        elif not self._lags:
            yield sql(PRIMARY, "BEGIN", self._insert(), f"PREPARE TRANSACTION '{self._rows}'")
            self._prepared.append(self._rows)

    def _refresh(self) -> Iterator[Step]:
        """The table leaves, is published, and joins. A move goes some way round that circle."""
        if self._is_subscribed:
            self.is_published = self._is_subscribed = False
            yield sql(PRIMARY, "ALTER PUBLICATION pub DROP TABLE t")
            yield sql(SUBSCRIBER, *REFRESH.sql, "TRUNCATE t")
        elif not self.is_published:
            self.is_published = True
            yield sql(PRIMARY, "ALTER PUBLICATION pub ADD TABLE t")
        else:
            self._is_subscribed = True
            yield REFRESH
        if not self._is_subscribed and self._random.random() < 0.8:
            yield from self._refresh()

    def _resubscribe(self) -> Iterator[Step]:
        self._is_subscribed = self.is_published
        yield from (sql(SUBSCRIBER, "DROP SUBSCRIPTION sub", "TRUNCATE t"), self._subscribe())

    def _switch_two_phase(self) -> Iterator[Step]:
        self._two_phase ^= True
        yield from () if self._is_disabled else [alter("DISABLE")]
        yield alter(f"SET (two_phase = {str(self._two_phase).lower()})")
        yield from () if self._is_disabled else [alter("ENABLE")]

    def _lag(self) -> Iterator[Step]:
        self._lags ^= True
        yield Step(on=STANDBY, do="stop" if self._lags else "start")

    def _sync(self) -> Iterator[Step]:
        self._has_synced = True
        yield SYNC

    def _checkpoint(self) -> Iterator[Step]:
        yield sql(PRIMARY if self._lags or self._random.random() < 0.7 else STANDBY, "CHECKPOINT")

    def _restart_apply(self) -> Iterator[Step]:
        yield Step(on=SUBSCRIBER, do="restart-apply")

    def _switch(self) -> Iterator[Step]:
        self._is_disabled ^= True
        yield alter("DISABLE" if self._is_disabled else "ENABLE")

    def _crash(self) -> Iterator[Step]:
        self._is_open = False
        yield Step(on=PRIMARY, do="crash")
