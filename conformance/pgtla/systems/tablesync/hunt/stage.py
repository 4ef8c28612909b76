"""A publisher and a subscriber, on which one episode after another copies tables."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from pgtla.hunting.episode import Episode, Place, Step
from pgtla.hunting.judgement import Kind
from pgtla.hunting.sessions import FLUSH, STILL_WAL
from pgtla.hunting.subscribed import workers
from pgtla.hunting.subscribed.moves import SUBSCRIBER
from pgtla.hunting.subscribed.stage import Leftovers, SubscribedStage
from pgtla.servers.cluster import Settings
from pgtla.systems.tablesync.hunt.witness import TableSyncWitness

PUBLISHER = "publisher"

_WAITING = f"""
SELECT CASE WHEN {workers.APPLY} THEN 'restart-in-catch-up' ELSE 'restart-in-syncwait' END
FROM pg_stat_subscription JOIN pg_stat_activity USING (pid) WHERE wait_event = '{workers.HAND_OVER}'
"""


class TableSyncStage(SubscribedStage[TableSyncWitness]):
    settings: ClassVar[Mapping[str, Settings]] = {
        PUBLISHER: {**STILL_WAL, "wal_level": "logical"},
        SUBSCRIBER: {**STILL_WAL, "wal_retrieve_retry_interval": "20ms"},
    }
    flush = FLUSH
    contract = "tablesync-contract"
    kinds: ClassVar[Mapping[str, Kind]] = {"NotYetThere": "repeated", "AwaitsCopy": "repeated"}
    leftovers = Leftovers(
        "a sync slot", True, "SELECT slot_name FROM pg_replication_slots WHERE slot_name ~ '_sync_'"
    )
    promise = "Each table must become READY, with the rows of the publisher."

    def prepare(self, episode: Episode, tables: Sequence[str]) -> TableSyncWitness:
        return TableSyncWitness(self.publisher, self.subscriber, tables)

    def do(self, fault: str, on: str) -> None:
        if fault not in ("freeze", "end-sync"):
            self._note_restart()
        super().do(fault, on)
        if (fault, on) == ("crash", SUBSCRIBER):
            self.witness.look(after_crash=True)

    def run(self, step: Step, place: Place) -> None:
        if any(each.upper().endswith("DISABLE") for each in step.sql):
            self._note_restart()
        super().run(step, place)

    def _note_restart(self) -> None:
        """What a fault comes to depends on where it finds the hand-over."""
        self.judgement.traits |= {trait for (trait,) in self.subscriber.rows(_WAITING)}
