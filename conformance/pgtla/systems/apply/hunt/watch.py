"""Wait on what apply is doing: until it can go no further, and at last until it has caught up."""

import os
import signal
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from statistics import fmean
from typing import NamedTuple

import psutil

from pgtla.hunting.episode import Flaw
from pgtla.hunting.sessions import Server
from pgtla.hunting.stage import Stopped
from pgtla.systems.apply.hunt.appliers import Applier
from pgtla.systems.apply.hunt.errors import Error, errors_in

LOOP = 6
"""An error that comes this often once all is let go will not pass."""

# Seconds. No verdict rests on a limit's running out, but for a hang, in which nothing moves.
_STEP_LIMIT = 3
_STEP_LIMIT_AGAIN = 0.3  # if the last step never came to rest
_END_LIMIT = 40
_STILL_ON_PREPARED = _STILL_ON_TABLE = 0.5
_STILL_ON_LOCK = 3  # an idle worker looks for a spilled stream once a second
_STILL_ASLEEP = 5
_STILL = 15  # a leader spills after 9

_WORKERS = """
SELECT name, enabled, pid, is_leader, coalesce(received - '0/0', 0), wait_event_type, wait_event
FROM ({}) process(name, enabled, pid, is_leader, received)
LEFT JOIN pg_stat_activity USING (pid) ORDER BY 1, 4 DESC, 3
"""
_WAITS = """
SELECT pid, coalesce('the table ' || relation::regclass, 'a lock (' || locktype || ')'),
       pg_blocking_pids(pid), waitstart
FROM pg_locks WHERE NOT granted ORDER BY pid
"""
_LAUNCHER = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'logical replication launcher'"
_SLOTS = "SELECT slot_name, active_pid, confirmed_flush_lsn - '0/0' FROM pg_replication_slots"


class Worker(NamedTuple):
    """A subscription that has no process has one of these with no `pid`."""

    subscription: str
    enabled: bool
    pid: int | None
    is_leader: bool
    received: int
    wait_type: str | None
    wait_event: str | None

    @property
    def is_waiting(self) -> bool:
        return self.wait_type in ("Activity", "Lock", "IPC", "Extension") and _sleeps(self.pid)

    @property
    def is_blocked(self) -> bool:
        """Between two blocks of a stream, a parallel worker waits for a lock of its leader's."""
        if self.is_leader:
            return self.wait_type == "Lock" or self.wait_event == "LogicalApplySendData"
        return self.wait_type == "Lock" and self.wait_event != "applytransaction"


class Ending(NamedTuple):
    """How far apply got, once all was let go. `errors` are those since."""

    confirmed: dict[str, int]
    caught_up: set[str]
    errors: list[Error]
    hang: str | None = None


@dataclass
class Watch:
    publisher: Server
    subscriber: Server
    applier: Applier
    stop: threading.Event
    cpu_limit: float | None = None  # seconds, for each process of apply
    _is_restless: bool = False
    _polls_short: int = 0  # in a row, of a subscription's leader

    def errors(self) -> list[Error]:
        return errors_in(self.subscriber.log())

    def settle(self, *, locks_time_out: bool) -> tuple[int, list[Worker]]:
        """Have all sent, and wait until apply is idle, blocked, or failing again and again."""
        errors, position = len(self.errors()), self.publisher.flush()
        workers = before = list[Worker]()
        limit, self._is_restless = _STEP_LIMIT_AGAIN if self._is_restless else _STEP_LIMIT, True
        for _ in self._polls(limit):
            workers = self._workers()
            at_rest = self._at_rest(workers, position)
            if locks_time_out and any(each.is_blocked for each in workers):
                at_rest = False
            if (at_rest and workers == before) or len(self.errors()) >= errors + 2:
                self._is_restless = False
                break
            before = workers if at_rest else []
        return position, workers

    def await_end(self, end: int, names: Collection[str], stops: dict[str, str]) -> Ending:
        """`stops` has the subscriptions that serial apply cannot finish, each with an SQLSTATE."""
        earlier, self._is_restless, lull = len(self.errors()), False, Lull()
        picture: object = None
        since = 0.0
        for seconds in self._polls(_END_LIMIT):
            workers, errors = self._workers(), self.errors()[earlier:]
            slots = self.publisher.rows(_SLOTS)
            confirmed = {name: int(lsn) for name, _, lsn in slots}
            busy = {each.subscription for each in workers if not each.is_waiting}
            done = {name for name in names if confirmed[name] >= end and name not in busy}
            ending = Ending(confirmed, done, errors)
            states = [each.state for each in errors if each.state != "55P03"]
            stopped = {name for name, state in stops.items() if states.count(state) >= 2}
            if done | stopped >= set(names) or len(states) >= 2 * LOOP or len(errors) >= 4 * LOOP:
                break

            behind = [each for each in workers if each.subscription not in done]
            leaders = [each for each in behind if each.is_leader]
            for each in leaders:
                if not (each.enabled or each.pid):
                    self.subscriber.rows(f"ALTER SUBSCRIPTION {each.subscription} ENABLE")
            senders = [pid for _, pid, _ in slots if pid]
            if lull.lasts(
                seconds,
                behind,
                senders,
                (len(errors), [confirmed[each.subscription] for each in leaders]),
            ):
                waits = self.subscriber.rows(_WAITS)
                graph = {pid: (what, blockers) for pid, what, blockers, _ in waits}
                if not _cyclic(graph):
                    words = "; ".join(_chain(behind, graph))
                    return ending._replace(hang=f"apply sleeps with work undone: {words}")
            stuck = [each for each in behind if each.wait_type != "Activity"]
            if busy or not all(_awaits_nothing(each, stuck, end) for each in leaders):
                picture = None
                if not busy:  # feedback needs a flush, and comes in answer to a message
                    self.subscriber.flush()
                    self.publisher.flush()
                continue
            waits = self.subscriber.rows(_WAITS)
            if picture != (picture := (behind, waits)):
                since = seconds
            graph = {pid: (what, blockers) for pid, what, blockers, _ in waits}
            if seconds - since > _certain_after(stuck, graph) and not _cyclic(graph):
                return ending._replace(hang="; ".join(_chain(behind, graph)))
        return ending

    def _at_rest(self, workers: list[Worker], position: int) -> bool:
        held = {each.subscription for each in workers if each.is_blocked}
        for each in workers:
            if each.pid is None:
                if each.enabled:
                    return False
            elif not each.is_waiting:
                return False
            elif each.is_leader and not each.is_blocked:
                is_idle = each.wait_type == "Activity" and each.received >= position
                awaits_worker = each.wait_type != "Activity" and each.subscription in held
                if not ((is_idle and each.enabled) or awaits_worker):
                    return False
        return all(_sleeps(pid) for _, pid, _ in self.publisher.rows(_SLOTS) if pid)

    def _workers(self) -> list[Worker]:
        rows = self.subscriber.rows(_WORKERS.format(self.applier.processes))
        workers = [Worker(*row) for row in rows]
        if self.cpu_limit and any(
            each.pid and not each.wait_type and _cpu_seconds(each.pid) > self.cpu_limit
            for each in workers
        ):
            self.subscriber.cluster.crash()  # it may heed nothing less
            cause = f"A process of apply took over {self.cpu_limit} CPU seconds. It may spin."
            raise Flaw((), cause, "`pgtla run` plays the episode with no such limit.")
        is_short = any(each.enabled and each.pid is None for each in workers)
        self._polls_short = self._polls_short + 1 if is_short else 0
        if self._polls_short % 12 == 11:
            # Before 17.6 the launcher can miss a worker's exit, and sleep for three minutes.
            for (pid,) in self.subscriber.rows(_LAUNCHER):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGUSR1)
        return workers

    def _polls(self, limit: float) -> Iterator[float]:
        start, pause = time.monotonic(), 0.002
        while not self.stop.wait(pause):
            seconds = time.monotonic() - start
            yield seconds
            if seconds > limit:
                return
            pause = min(pause * 1.4, 0.05)
        raise Stopped


Graph = dict[int, tuple[str, list[int]]]  # what each process waits for, and who holds that


class Lull:
    """Tells that apply has stopped where no lock says so: a process polls, or waits for nothing."""

    def __init__(self) -> None:
        self._picture: object = None
        self._since = 0.0
        self._asleep: list[bool] = []

    def lasts(
        self, seconds: float, workers: list[Worker], senders: list[int], progress: object
    ) -> bool:
        """A process that works, or wants a core, is seldom found asleep."""
        picture = [each.pid for each in workers], progress
        may_pass = any(each.wait_type not in (None, "Activity", "Lock") for each in workers)
        if picture != self._picture or may_pass:
            self._picture, self._since, self._asleep = picture, seconds, []
        self._asleep.append(all(map(_sleeps, [*(each.pid for each in workers), *senders])))
        return seconds - self._since > _STILL_ASLEEP and fmean(self._asleep) > 0.5


def _cpu_seconds(pid: int) -> float:
    with suppress(psutil.NoSuchProcess):
        return float(sum(psutil.Process(pid).cpu_times()[:2]))
    return 0


def _sleeps(pid: int | None) -> bool:
    """One that has been woken shows its wait event until it gets a core. The kernel knows."""
    with suppress(psutil.NoSuchProcess):
        return pid is not None and psutil.Process(pid).status() == psutil.STATUS_SLEEPING
    return False


def _awaits_nothing(leader: Worker, stuck: list[Worker], end: int) -> bool:
    """Whether its subscription is held up by something other than the publisher.

    A worker may rightly wait for its stream's next block: after a crash, the abort comes late.
    """
    has_stuck_worker = any(
        each.subscription == leader.subscription and each.wait_event != "applytransaction"
        for each in stuck
    )
    return leader in stuck or (has_stuck_worker and leader.received >= end)


def _certain_after(stuck: list[Worker], graph: Graph) -> float:
    if any(each.wait_type != "Lock" for each in stuck):
        return _STILL
    if all(each.is_leader and each.wait_event == "relation" for each in stuck):
        return _STILL_ON_TABLE
    on_prepared = any(blockers == [0] for _, blockers in graph.values())
    return _STILL_ON_PREPARED if on_prepared else _STILL_ON_LOCK


def _cyclic(graph: Graph) -> bool:
    """Then the deadlock detector has yet to look."""
    try:
        TopologicalSorter({pid: blockers for pid, (_, blockers) in graph.items()}).prepare()
    except CycleError:
        return True
    return False


def _chain(workers: list[Worker], graph: Graph) -> Iterator[str]:
    names: dict[int | None, str] = {0: "a prepared transaction, which only apply can end"}
    for number, each in enumerate(workers):
        names[each.pid] = (
            f"the leader of {each.subscription}" if each.is_leader else f"worker {number}"
        )
    holders = {pid for _, blockers in graph.values() for pid in blockers}
    for each in workers:
        if each.pid in graph:
            what, blockers = graph[each.pid]
            who = " and ".join(names.get(pid, f"process {pid}") for pid in dict.fromkeys(blockers))
            yield f"{names[each.pid]} waits for {what}, held by {who}"
        elif each.is_leader or each.pid in holders or not each.wait_event:
            what = f"waits at {each.wait_event}" if each.wait_event else "polls"
            yield f"{names[each.pid]} {what}"
