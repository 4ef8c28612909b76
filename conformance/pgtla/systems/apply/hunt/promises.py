"""What our applier promises beyond serial apply's result, so only ours is judged by it."""

from collections import Counter
from dataclasses import dataclass, field

from pgtla.hunting.judgement import Violation
from pgtla.hunting.sessions import Server
from pgtla.systems.apply.hunt.serial import Serial
from pgtla.systems.apply.hunt.watch import Ending, Watch

PATIENCE = 3
"""Seconds. A local session that waits this long for apply has outlasted the deadlock detector."""

_LIVES = 3  # of a group. One transaction fails at most once in each.

_TABLE = """
SELECT coalesce(max(table_entries), 0), current_setting('pgtla_apply.table_cap')::int
FROM pgtla_apply.status
"""
_HOLDERS = """
SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' AND state = 'idle in transaction'
"""
_ORIGIN = """
SELECT coalesce(pg_replication_origin_progress('pg_' || oid, false) - '0/0', 0) FROM pg_subscription
"""


@dataclass
class Promises:
    subscriber: Server
    watch: Watch
    broken: list[Violation] = field(default_factory=list)

    def check_cap(self) -> None:
        ((entries, cap),) = self.subscriber.rows(_TABLE)
        if entries > cap:
            words = f"the dependency table has {entries} entries, and a cap of {cap}"
            self.broken.append(Violation("leak", words))

    def check_vain_wait(self, seconds: float) -> None:
        """A session has given up on a lock, while apply was blocked. Another may be the cause."""
        if seconds >= PATIENCE and not self.subscriber.rows(_HOLDERS):
            words = "a local session and apply wait for each other, and no deadlock is detected"
            self.broken.append(Violation("hang", words))

    def check_end(self, end: int, names: list[str], serial: Serial, ending: Ending) -> Ending:
        """Returns how far apply got, for this may give it longer."""
        if ending.caught_up == set(names):
            self._check_table_is_empty()
        elif len(names) == 1 and not ending.hang and self._is_short_of_the_stop(serial):
            ending = self.watch.await_end(end, names, {})
            self._check_earlier_finish(serial, ending)
        return ending

    def _check_table_is_empty(self) -> None:
        if not self.subscriber.value(_TABLE):
            return
        _, workers = self.watch.settle(locks_time_out=False)  # one may have yet to clean it
        is_idle = all(each.wait_type == "Activity" for each in workers)
        if is_idle and (entries := self.subscriber.value(_TABLE)):
            words = f"apply has caught up, but its dependency table keeps {entries} entries"
            self.broken.append(Violation("leak", words))

    def _is_short_of_the_stop(self, serial: Serial) -> bool:
        origin = self.subscriber.value(_ORIGIN)
        return any(
            origin < lsn < stop.lsn for stop in serial.stops.values() for _, lsn in serial.owed
        )

    def _check_earlier_finish(self, serial: Serial, ending: Ending) -> None:
        (stop,) = serial.stops.values()
        later = {each.xid for each in serial.transactions if each.lsn >= stop.lsn}
        failures = Counter(each.xid for each in ending.errors if each.xid in later)
        if max(failures.values(), default=0) >= _LIVES and self._is_short_of_the_stop(serial):
            words = "a transaction fails at each try, and one before it never gets to commit"
            self.broken.append(Violation("hang", words))
