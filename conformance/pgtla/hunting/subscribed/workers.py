"""Wait on a subscription's workers. A TAP test waits by the same queries."""

import os
import re
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import psutil

from pgtla.hunting.judgement import Violation
from pgtla.hunting.sessions import Server
from pgtla.hunting.stage import Stopped, Unjudged
from pgtla.servers.waiting import wait_for

APPLY = "relid IS NULL"
SYNC = "relid IS NOT NULL"
HAND_OVER = "LogicalSyncStateChange"

FAILURE = (
    r"worker: ERROR:  (?!could not (?:connect|send|receive data from WAL stream: (?!ERROR))"
    r"|.* is (?:already )?active|.*server closed the connection)(.*)"
)
"""A worker's error, unless restarts and crashes bring it with them."""

LOOP = 6
"""An error that comes this often once all is let go will not pass."""

SENDERS = """SELECT string_agg(CASE
    WHEN query ~ '^CREATE_REPLICATION_SLOT' THEN 'creation' ELSE 'standby' END, ' ')
FROM pg_stat_activity WHERE backend_type = 'walsender' AND (wait_event_type = 'Lock'
    OR wait_event = 'WaitForStandbyConfirmation'
    AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE slot_type = 'physical' AND active))"""
"""What holds the publisher up: a slot's creation waits, or decoding waits for an absent standby."""

STATE = f"""WITH given(lsn, senders) AS (VALUES (%s::pg_lsn, %s::text)),
worker AS (
    SELECT relid, wait_event IN ('{HAND_OVER}', 'ReplicationOriginDrop') AS awaits_other,
        wait_event_type = 'Activity' AND {APPLY} AND received_lsn >= lsn AS done,
        wait_event_type = 'Activity' AND senders ~ 'standby' AS starved,
        wait_event_type = 'Lock' OR wait_event = 'SyncRep'
            OR {SYNC} AND wait_event ~* 'ReceiverReceive' AND senders ~ 'creation' AS blocked
    FROM given, pg_stat_subscription JOIN pg_stat_activity USING (pid)),
apply AS (SELECT * FROM worker WHERE {APPLY}),
sync AS (SELECT * FROM worker WHERE {SYNC})
SELECT CASE
    WHEN EXISTS (SELECT FROM sync WHERE (blocked OR starved OR awaits_other
        AND (SELECT blocked OR awaits_other FROM apply)) IS NOT TRUE) THEN 'busy'
    WHEN (SELECT blocked OR awaits_other
        AND EXISTS (SELECT FROM sync WHERE blocked OR starved) FROM apply) THEN 'held'
    WHEN NOT EXISTS (SELECT FROM pg_subscription WHERE subenabled)
        THEN CASE WHEN EXISTS (SELECT FROM apply) THEN 'busy' ELSE 'held' END
    WHEN (SELECT done OR starved FROM apply) IS NOT TRUE THEN 'busy'
    WHEN (SELECT count(*) FROM sync) < current_setting('max_sync_workers_per_subscription')::int
        AND EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid NOT IN (SELECT relid FROM sync)
            AND srsubstate <> 'r'
            AND NOT (srsubstate = 's' AND (srsublsn > lsn OR senders ~ 'standby'))) THEN 'busy'
    WHEN (SELECT done FROM apply) AND NOT EXISTS (SELECT FROM sync) THEN 'caught up'
    ELSE 'held' END
FROM given"""
"""Given the end of the publisher's WAL, and `SENDERS`."""

_PICTURE = f"""
SELECT format('%s is %s', srrelid::regclass, CASE srsubstate WHEN 'i' THEN 'INIT'
    WHEN 'd' THEN 'DATASYNC' WHEN 'f' THEN 'FINISHEDCOPY' WHEN 's' THEN 'SYNCDONE' ELSE 'READY' END)
FROM pg_subscription_rel
UNION ALL
SELECT coalesce('the sync worker of ' || relid::regclass, 'apply') || CASE
    WHEN wait_event = 'advisory' THEN ' is held at row '
        || coalesce((SELECT objid::text FROM pg_locks l WHERE l.pid = w.pid AND NOT granted), '?')
    WHEN wait_event <> '{HAND_OVER}' THEN ' waits at ' || wait_event
    WHEN {APPLY} THEN ' waits for a sync worker' ELSE ' waits for apply' END
FROM pg_stat_subscription w JOIN pg_stat_activity USING (pid) WHERE wait_event_type <> 'Activity'
ORDER BY 1
"""
_PROCESSES = "SELECT pid FROM pg_stat_activity WHERE backend_type ~ '^(walsender|logical repl)'"

# Seconds. No verdict rests on a limit's running out, but for a hang, in which nothing moves.
_STEP_LIMIT = 10
_END_LIMIT = 60
_STILL = 10


@dataclass
class Workers:
    publisher: Server
    subscriber: Server
    flush: str  # gives a position that a walsender will pass
    stop: threading.Event

    def settle(self) -> None:
        """Have all sent, and wait until they are idle, held, or failing again and again."""
        earlier = len(self._failures())
        for seconds, state in self._states():
            if state != "busy" or seconds > _STEP_LIMIT or len(self._failures()) >= earlier + 2:
                return

    def catch_up(self) -> Violation | None:
        """With all let go, wait until nothing is owed, or never will be paid."""
        earlier, picture, since, asleep = len(self._failures()), [""], 0.0, [False]
        for seconds, state in self._states():
            if state == "caught up":
                return None
            for error, count in Counter(self._failures()[earlier:]).items():
                if count >= LOOP:
                    return Violation("false-error", f"a worker fails again and again: {error}")
            if picture != (picture := self.picture()):
                since, asleep = seconds, []
            asleep.append(self._all_sleep())
            if seconds - since > _STILL and 2 * sum(asleep) > len(asleep):
                if any("SyncRep" in each for each in picture):
                    raise Unjudged("a worker waits for a synchronous standby")
                return Violation("hang", f"nothing moves, with work undone: {'; '.join(picture)}")
            if seconds > _END_LIMIT:
                break
        raise Unjudged("the subscriber was too slow to catch up")

    def picture(self) -> list[str]:
        """Each table's state, and what each worker waits for."""
        return [each for (each,) in self.subscriber.rows(_PICTURE)]

    def _failures(self) -> list[str]:
        return re.findall(FAILURE, self.subscriber.log())

    def _states(self) -> Iterator[tuple[float, str]]:
        """Rest counts if it is seen again after a second flush, which is past every SYNCDONE."""
        start, pause, before = time.monotonic(), 0.002, "busy"
        position = self.publisher.value(self.flush)
        while not self.stop.wait(pause):
            state, pause = "busy", min(pause * 1.5, 0.05)
            if self._all_sleep():
                state = self.subscriber.value(STATE, position, self.publisher.value(SENDERS) or "")
                if state == "busy":
                    before = state
                    self._nudge()
                elif state != before:
                    position, pause = self.publisher.value(self.flush), 0.002
                    state, before = "busy", state
            yield time.monotonic() - start, state
        raise Stopped

    def _all_sleep(self) -> bool:
        """One that has been woken shows its wait event until it gets a core. The kernel knows."""
        pids = [*self.publisher.rows(_PROCESSES), *self.subscriber.rows(_PROCESSES)]
        with suppress(psutil.NoSuchProcess):
            return all(psutil.Process(pid).status() == psutil.STATUS_SLEEPING for (pid,) in pids)
        return False

    def _nudge(self) -> None:
        """Cut short the naps of apply and the launcher, which nobody tells of a worker's exit."""
        self.publisher.rows(self.flush)
        for (pid,) in self.subscriber.rows(_PROCESSES):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGUSR1)


def pids_of(workers: str) -> str:
    return f"SELECT pid FROM pg_stat_subscription WHERE pid IS NOT NULL AND {workers}"


def terminate(server: Server, pids: str) -> None:
    """They are gone when this returns. A walsender whose socket is full must be told again."""
    chosen = [pid for (pid,) in server.rows(pids)]
    left = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ANY (%s::int[])"
    wait_for("the terminated to end", lambda: not server.rows(left, chosen))
