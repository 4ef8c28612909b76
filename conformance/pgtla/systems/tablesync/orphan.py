"""A walsender that outlives its sync worker. The spec has none, and an episode cannot hold one."""

import re

from pgtla.scenarios import Run, scenario
from pgtla.servers.cluster import Cluster
from pgtla.servers.pair import Pair
from pgtla.servers.waiting import wait_for
from pgtla.systems.tablesync.gates import ALL_READY, BLOCKED_BY, Gates, add_tables, compare

_IN_DROP = "ReplicationSlotDrop"
_SYNC_WORKER = "SELECT pid FROM pg_stat_subscription WHERE relid = 't'::regclass"
_SYNC_SLOT = "SELECT slot_name FROM pg_replication_slots WHERE slot_name ~ '_sync_'"
_NO_SLOT = r'could not start WAL streaming: .*slot "pg_\w+" does not exist'
_TRIES = 3


@scenario("tablesync-orphaned-drop", control="the walsender is terminated with its worker.")
def orphaned_drop(run: Run) -> None:
    """A dead sync worker's DROP_REPLICATION_SLOT still waits, and drops its successor's slot."""
    pair = Pair.start(run.sandbox, subscriber={"wal_retrieve_retry_interval": "50ms"})
    publisher, subscriber = pair.publisher, pair.subscriber
    gates = Gates(pair, ["t", "other"], closed=1)
    pair.subscribe("TABLE other")
    publisher.sql("INSERT INTO t VALUES (1)")
    session = publisher.connect()
    session.execute("BEGIN; SELECT pg_current_xact_id()")
    add_tables(pair, "t")
    publisher.wait_until(BLOCKED_BY, [session.info.backend_pid])
    _end_sync_worker(subscriber)
    run.say("t's sync worker is terminated while its new slot waits for an open transaction.")

    orphan = publisher.wait_until(
        "SELECT pid FROM pg_stat_activity WHERE wait_event = %s", [_IN_DROP]
    )
    with publisher.frozen("walsender", _IN_DROP):
        _end_sync_worker(subscriber)
        run.say("So is the second, which waits to drop that slot. Its walsender is held.")
        if run.control:
            publisher.sql("SELECT pg_terminate_backend(%s)", [orphan])
        session.execute("COMMIT")
        gates.await_worker(1)
        run.say("The transaction commits. A third worker creates the slot anew, and is copying.")
    _await_exit(publisher, orphan)
    fate = "still there" if publisher.value(_SYNC_SLOT) else "gone"
    run.say(f"The held walsender is let go, and exits. The slot is {fate}.")

    gates.open(1)
    publisher.sql("INSERT INTO t VALUES (2)")

    def is_stuck() -> bool:
        return len(re.findall(_NO_SLOT, subscriber.log.read_text(errors="replace"))) >= _TRIES

    wait_for("t to be READY", lambda: is_stuck() or subscriber.value(ALL_READY))
    if is_stuck():
        run.check("Progress", False, f"{_TRIES} sync workers in turn find no slot")
        return
    run.check("Progress", True, "t is READY")
    subscriber.wait_until("SELECT true FROM t WHERE id = 2")
    compare(run, publisher, subscriber, ["t"])


def _end_sync_worker(subscriber: Cluster) -> None:
    pid = subscriber.wait_until(_SYNC_WORKER)
    subscriber.sql("SELECT pg_terminate_backend(%s)", [pid])
    _await_exit(subscriber, pid)


def _await_exit(server: Cluster, pid: int) -> None:
    server.wait_until("SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = %s", [pid])
