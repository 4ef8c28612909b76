"""Bugs of table sync that PostgreSQL has mended. See docs/history.md."""

from psycopg import sql

from pgtla.scenarios import Run, scenario
from pgtla.servers.cluster import Cluster
from pgtla.servers.pair import PUBLICATION, SUBSCRIPTION, Pair
from pgtla.servers.waiting import wait_for

_GATE = """CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(NEW.id); RETURN NEW; END $$"""
_GATED = """CREATE TRIGGER gate BEFORE INSERT ON {0} FOR EACH ROW EXECUTE FUNCTION gate();
ALTER TABLE {0} ENABLE ALWAYS TRIGGER gate"""
_HELD = "SELECT true FROM pg_locks WHERE locktype = 'advisory' AND objid = %s AND NOT granted"
_ALL_READY = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
_AWAITS_PEER = """
SELECT pid FROM pg_stat_subscription JOIN pg_stat_activity USING (pid)
WHERE wait_event = 'LogicalSyncStateChange' AND relid IS NOT DISTINCT FROM %s::regclass
"""
_BLOCKED_BY = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
_SYNC_IS_BLOCKED_BY = f"{_BLOCKED_BY} AND pid IN (SELECT pid FROM pg_stat_subscription)"


@scenario("tablesync-alter-deadlock", control="there is no ALTER SUBSCRIPTION.")
def alter_deadlock(run: Run) -> None:
    """Apply makes one table READY, and waits for another to catch up. Before 16.2 it keeps its lock
    meanwhile, so an ALTER SUBSCRIPTION makes a deadlock that is never detected."""
    pair = Pair.start(run.sandbox)
    publisher, subscriber = pair.publisher, pair.subscriber
    gates = _Gates(pair, ["a", "b", "other"], closed=5)
    pair.subscribe("TABLE other")
    publisher.sql("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)")
    _add(pair, "a, b")
    gates.await_worker(1)
    gates.await_worker(2)
    publisher.sql("INSERT INTO a VALUES (3); INSERT INTO b VALUES (4)")
    _await_slot(publisher, SUBSCRIPTION)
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
        wait_for("the ALTER", lambda: altering.done() or subscriber.value(_BLOCKED_BY, [apply]))
        if queued := subscriber.value(_BLOCKED_BY, [apply]):
            run.say("ALTER SUBSCRIPTION waits for apply.")
        else:
            altering.result()
            run.say("ALTER SUBSCRIPTION goes through.")
    gates.open(4)

    def is_deadlocked() -> bool:
        return bool(
            queued
            and subscriber.value(_SYNC_IS_BLOCKED_BY, [queued])
            and subscriber.value(_BLOCKED_BY, [apply]) == queued
            and subscriber.value(_AWAITS_PEER, [None]) == apply
        )

    wait_for("every table to be READY", lambda: is_deadlocked() or subscriber.value(_ALL_READY))
    if is_deadlocked():
        cycle = "apply waits for the sync worker, that for ALTER SUBSCRIPTION, and that for apply"
        run.check("NoDeadlock", False, cycle)
        return
    run.check("NoDeadlock", True, "every table is READY")
    _compare(run, publisher, subscriber, ["a", "b", "other"])


@scenario("tablesync-stale-origin", control="the copy ends before DROP SUBSCRIPTION.")
def stale_origin(run: Run) -> None:
    """A subscription is dropped during a copy. Before 18.2 the sync origin's position stays behind,
    and the next origin with its number takes it over, and passes over another publisher's rows."""
    pair = Pair.start(run.sandbox)
    subscriber = pair.subscriber
    gates = _Gates(pair, ["t", "other"], closed=1)
    pair.subscribe("TABLE other")
    pair.publisher.sql("INSERT INTO t VALUES (1)")
    pair.publisher.sql("SELECT pg_switch_wal()")  # so it is ahead of the second publisher
    _add(pair, "t")
    gates.await_worker(1)
    if run.control:
        gates.open(1)
        subscriber.wait_until(_ALL_READY)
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
        _await_slot(second, table)
    run.say("Two subscriptions to a second publisher are created, and confirm a row each.")
    _compare(run, second, subscriber, tables)


class _Gates:
    """Tables in which the subscriber stores the rows 1 to `closed` only once each is let in."""

    def __init__(self, pair: Pair, tables: list[str], closed: int) -> None:
        self._subscriber = pair.subscriber
        self._subscriber.sql(_GATE)
        for table in tables:
            pair.on_both(f"CREATE TABLE {table} (id int)")
            self._subscriber.sql(_GATED.format(table))
        self._keeper = self._subscriber.connect()
        self._keeper.execute("SELECT pg_advisory_lock(generate_series(1, %s::int))", [closed])

    def await_worker(self, row: int) -> None:
        self._subscriber.wait_until(_HELD, [row])

    def open(self, row: int) -> None:
        self._keeper.execute("SELECT pg_advisory_unlock(%s)", [row])


def _add(pair: Pair, tables: str) -> None:
    pair.publisher.sql(f"ALTER PUBLICATION {PUBLICATION} ADD TABLE {tables}")
    pair.subscriber.sql(f"ALTER SUBSCRIPTION {SUBSCRIPTION} REFRESH PUBLICATION")


def _await_slot(publisher: Cluster, slot: str) -> None:
    """Until its subscriber has confirmed all that has committed."""
    publisher.wait_until(
        "SELECT confirmed_flush_lsn >= %s::pg_lsn FROM pg_replication_slots WHERE slot_name = %s",
        [publisher.value("SELECT pg_current_wal_flush_lsn()::text"), slot],
    )


def _compare(run: Run, publisher: Cluster, subscriber: Cluster, tables: list[str]) -> None:
    for table in tables:
        query = f"SELECT ARRAY(SELECT id FROM {table} ORDER BY id)"
        there, here = publisher.value(query), subscriber.value(query)
        run.check("same rows", here == there, f"{table} has {here}, and on the publisher {there}")
