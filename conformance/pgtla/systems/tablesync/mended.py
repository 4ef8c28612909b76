"""Bugs of table sync that PostgreSQL has mended. See docs/history.md."""

from psycopg import sql

from pgtla.scenarios import Run, scenario
from pgtla.servers.pair import SUBSCRIPTION, Pair
from pgtla.servers.waiting import wait_for
from pgtla.systems.tablesync.gates import (
    ALL_READY,
    BLOCKED_BY,
    Gates,
    add_tables,
    await_slot,
    compare,
)

_AWAITS_PEER = """
SELECT pid FROM pg_stat_subscription JOIN pg_stat_activity USING (pid)
WHERE wait_event = 'LogicalSyncStateChange' AND relid IS NOT DISTINCT FROM %s::regclass
"""
_SYNC_IS_BLOCKED_BY = f"{BLOCKED_BY} AND pid IN (SELECT pid FROM pg_stat_subscription)"


@scenario("tablesync-alter-deadlock", control="there is no ALTER SUBSCRIPTION.")
def alter_deadlock(run: Run) -> None:
    """Apply makes one table READY, and waits for another to catch up. Before 16.2 it keeps its lock
    meanwhile, so an ALTER SUBSCRIPTION makes a deadlock that is never detected."""
    pair = Pair.start(run.sandbox)
    publisher, subscriber = pair.publisher, pair.subscriber
    gates = Gates(pair, ["a", "b", "other"], closed=5)
    pair.subscribe("TABLE other")
    publisher.sql("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)")
    add_tables(pair, "a, b")
    gates.await_worker(1)
    gates.await_worker(2)
    publisher.sql("INSERT INTO a VALUES (3); INSERT INTO b VALUES (4)")
    await_slot(publisher, SUBSCRIPTION)
    run.say("The copies of a and b are held, and each table gets a row to catch up with.")

    # Apply looks at its tables only between transactions, so one that is held lets news gather.
    gates.open(1)
    gates.await_worker(3)
    apply = subscriber.wait_until(_AWAITS_PEER, [None])
    publisher.sql("INSERT INTO other VALUES (5)")
    publisher.wait_until(
        "SELECT sent_lsn >= %s::pg_lsn FROM pg_stat_replication WHERE application_name = %s",
        [publisher.value("SELECT pg_current_wal_flush_lsn()::text"), SUBSCRIPTION],
    )
    gates.open(3)
    gates.await_worker(5)
    gates.open(2)
    subscriber.wait_until(_AWAITS_PEER, ["b"])
    gates.open(5)
    gates.await_worker(4)
    subscriber.wait_until(_AWAITS_PEER, [None])
    run.say("In one pass, apply finds a in SYNCDONE and b in SYNCWAIT. It waits for b.")

    queued = None
    if not run.control:
        alter = f"ALTER SUBSCRIPTION {SUBSCRIPTION} SET (synchronous_commit = local)"
        altering = run.background(lambda: subscriber.sql(alter))
        wait_for("the ALTER", lambda: altering.done() or subscriber.value(BLOCKED_BY, [apply]))
        if queued := subscriber.value(BLOCKED_BY, [apply]):
            run.say("ALTER SUBSCRIPTION waits for apply.")
        else:
            altering.result()
            run.say("ALTER SUBSCRIPTION goes through.")
    gates.open(4)

    def is_deadlocked() -> bool:
        return bool(
            queued
            and subscriber.value(_SYNC_IS_BLOCKED_BY, [queued])
            and subscriber.value(BLOCKED_BY, [apply]) == queued
            and subscriber.value(_AWAITS_PEER, [None]) == apply
        )

    wait_for("every table to be READY", lambda: is_deadlocked() or subscriber.value(ALL_READY))
    if is_deadlocked():
        cycle = "apply waits for the sync worker, that for ALTER SUBSCRIPTION, and that for apply"
        run.check("NoDeadlock", False, cycle)
        return
    run.check("NoDeadlock", True, "every table is READY")
    compare(run, publisher, subscriber, ["a", "b", "other"])


@scenario("tablesync-stale-origin", control="the copy ends before DROP SUBSCRIPTION.")
def stale_origin(run: Run) -> None:
    """A subscription is dropped during a copy. Before 18.2 the sync origin's position stays behind,
    and the next origin with its number takes it over, and passes over another publisher's rows."""
    pair = Pair.start(run.sandbox)
    subscriber = pair.subscriber
    gates = Gates(pair, ["t", "other"], closed=1)
    pair.subscribe("TABLE other")
    pair.publisher.sql("INSERT INTO t VALUES (1)")
    pair.publisher.sql("SELECT pg_switch_wal()")  # so it is ahead of the second publisher
    add_tables(pair, "t")
    gates.await_worker(1)
    if run.control:
        gates.open(1)
        subscriber.wait_until(ALL_READY)
    subscriber.sql(f"DROP SUBSCRIPTION {SUBSCRIPTION}")
    run.say(f"The subscription is dropped {'after' if run.control else 'during'} the copy of t.")

    second = run.sandbox.cluster("second", pair.publisher.settings)
    tables = ["a", "b"]  # their subscriptions' origins get the numbers of apply's and the copy's
    create = sql.SQL(
        "CREATE SUBSCRIPTION {0} CONNECTION {1} PUBLICATION {0}"
        " WITH (copy_data = false, synchronous_commit = local)"
    )
    for table in tables:
        for server in (second, subscriber):
            server.sql(f"CREATE TABLE {table} (id int)")
        second.sql(f"CREATE PUBLICATION {table} FOR TABLE {table}")
        subscriber.sql(create.format(sql.Identifier(table), second.dsn()).as_string())
    second.sql("INSERT INTO a VALUES (2); INSERT INTO b VALUES (3)")
    for table in tables:
        await_slot(second, table)
    run.say("Two subscriptions to a second publisher are created, and confirm a row each.")
    compare(run, second, subscriber, tables)
