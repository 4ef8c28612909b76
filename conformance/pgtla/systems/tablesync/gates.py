"""What the scenarios that are no episodes share."""

from pgtla.scenarios import Run
from pgtla.servers.cluster import Cluster
from pgtla.servers.pair import PUBLICATION, SUBSCRIPTION, Pair

_GATE = """CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(NEW.id); RETURN NEW; END $$"""
_GATED = """CREATE TRIGGER gate BEFORE INSERT ON {0} FOR EACH ROW EXECUTE FUNCTION gate();
ALTER TABLE {0} ENABLE ALWAYS TRIGGER gate"""
_HELD = "SELECT true FROM pg_locks WHERE locktype = 'advisory' AND objid = %s AND NOT granted"
ALL_READY = "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
BLOCKED_BY = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"


class Gates:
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


def add_tables(pair: Pair, tables: str) -> None:
    pair.publisher.sql(f"ALTER PUBLICATION {PUBLICATION} ADD TABLE {tables}")
    pair.subscriber.sql(f"ALTER SUBSCRIPTION {SUBSCRIPTION} REFRESH PUBLICATION")


def await_slot(publisher: Cluster, slot: str) -> None:
    """Until its subscriber has confirmed all that has committed."""
    publisher.wait_until(
        "SELECT confirmed_flush_lsn >= %s::pg_lsn FROM pg_replication_slots WHERE slot_name = %s",
        [publisher.value("SELECT pg_current_wal_flush_lsn()::text"), slot],
    )


def compare(run: Run, publisher: Cluster, subscriber: Cluster, tables: list[str]) -> None:
    for table in tables:
        query = f"SELECT ARRAY(SELECT id FROM {table} ORDER BY id)"
        there, here = publisher.value(query), subscriber.value(query)
        run.check("same rows", here == there, f"{table} has {here}, and on the publisher {there}")
