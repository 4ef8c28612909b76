"""A primary, a standby and a subscriber, set up for failover as PostgreSQL's manual says."""

from psycopg import sql

from pgtla.scenarios import NotReached, Run
from pgtla.servers.cluster import Cluster, Settings
from pgtla.servers.waiting import wait_for
from pgtla.systems.failover.ledger import Ledger

GROUPS = ["failover-findings"]

_PRIMARY: Settings = {
    "wal_level": "logical",
    "autovacuum": False,
    # These two are for the standby, which inherits them.
    "primary_slot_name": "standby",
    "hot_standby_feedback": True,
}
_SUBSCRIBER: Settings = {
    "autovacuum": False,
    "synchronous_commit": "local",
}
# Apply flushes each commit, so it confirms at once; and an error is met once, not for ever.
_OPTIONS: Settings = {
    "failover": True,
    "copy_data": False,
    "synchronous_commit": "on",
    "disable_on_error": True,
}

_NEEDED_SLOTS = """
    SELECT subslotname::text FROM pg_subscription
    UNION ALL
    SELECT concat('pg_', srsubid, '_sync_', srrelid, '_', system_identifier)
    FROM pg_control_system(), pg_subscription_rel WHERE srsubstate = 'f'
"""
READY = """
    SELECT synced AND NOT temporary AND invalidation_reason IS NULL
    FROM pg_replication_slots WHERE slot_name = %s
"""


class Rig:
    """The table is t, the publication pub, and the subscription and its slot sub."""

    standby: Cluster

    def __init__(self, run: Run, *, standby: bool = True, published: bool = True) -> None:
        if run.postgres.major < 17:
            raise NotReached("failover slots came in version 17.", "Use --pg 17 or later.")
        self._run = run
        self.primary = run.sandbox.cluster("primary", _PRIMARY)
        self.primary.sql("CREATE TABLE t (txn int)")
        self.primary.sql(f"CREATE PUBLICATION pub {'FOR TABLE t' if published else ''}")
        self.subscriber = run.sandbox.cluster("subscriber", _SUBSCRIBER)
        self.subscriber.sql("CREATE TABLE t (txn int, arrival serial)")
        self.ledger = Ledger(run, self.subscriber)
        if standby:
            self.primary.sql("SELECT pg_create_physical_replication_slot('standby')")
            self.standby = run.sandbox.standby("standby", self.primary, synchronous=False)
            self.primary.configure({"synchronized_standby_slots": "standby"})

    # The primary

    @property
    def end_of_wal(self) -> int:
        """A record is written first, since nothing else is sure to flush the WAL."""
        return int(
            self.primary.value("SELECT pg_logical_emit_message(false, '', '', true) - '0/0'")
        )

    def commit(self, txn: int) -> None:
        self.primary.sql("INSERT INTO t VALUES (%s)", [txn])
        self.ledger.committed(txn)
        self._run.say(f"T{txn} commits on the {self.primary.name}.")

    def create_slot(self, name: str) -> None:
        create = "SELECT pg_create_logical_replication_slot(%s, 'pgoutput', failover => true)"
        self.primary.sql(create, [name])

    # The subscriber

    def subscribe(self, **options: bool) -> None:
        chosen = sql.SQL(", ").join(
            sql.SQL("{} = {}").format(sql.Identifier(name), str(value))
            for name, value in {**_OPTIONS, **options}.items()
        )
        create = sql.SQL("CREATE SUBSCRIPTION sub CONNECTION {} PUBLICATION pub WITH ({})")
        self.subscriber.sql(create.format(self.primary.dsn(), chosen).as_string())

    def unsubscribe(self) -> None:
        self.subscriber.sql("DROP SUBSCRIPTION sub")
        self.subscriber.sql("TRUNCATE t")
        self.ledger.emptied()

    def disable(self) -> None:
        self.subscriber.sql("ALTER SUBSCRIPTION sub DISABLE")
        self.subscriber.wait_until("SELECT count(pid) = 0 FROM pg_stat_subscription")
        self.primary.wait_until(
            "SELECT NOT active FROM pg_replication_slots WHERE slot_name = 'sub'"
        )

    def enable(self) -> None:
        self.subscriber.sql("ALTER SUBSCRIPTION sub ENABLE")

    def catch_up(self) -> None:
        """Wait until apply has confirmed all the WAL or has failed, and record what it got."""
        confirmed = (
            "SELECT confirmed_flush_lsn - '0/0' >= %s FROM pg_replication_slots"
            " WHERE slot_name = 'sub'"
        )
        end = self.end_of_wal
        wait_for(
            "apply to catch up",
            lambda: (
                self.primary.value(confirmed, [end])
                or self.subscriber.value("SELECT NOT subenabled FROM pg_subscription")
            ),
        )
        self.ledger.look()

    def finish(self) -> None:
        self.catch_up()
        rows = "SELECT coalesce(string_agg('T' || txn, ', ' ORDER BY txn), 'nothing') FROM t"
        ours, theirs = self.subscriber.value(rows), self.primary.value(rows)
        self._run.say(f"The {self.primary.name} has {theirs}, and the subscriber {ours}.")
        self.ledger.end()

    # The standby

    def replay(self) -> None:
        end = self.end_of_wal
        self.standby.wait_until("SELECT pg_last_wal_replay_lsn() - '0/0' >= %s", [end])

    def sync(self) -> None:
        """One round, by hand, so that the schedule decides how stale the synced slots are."""
        self.replay()
        self.standby.sql("SELECT pg_sync_replication_slots()")
        self._run.say("The standby syncs its slots.")

    @property
    def is_ready(self) -> bool:
        """The test in PostgreSQL's manual, under "Logical Replication Failover"."""
        return all(self.standby.value(READY, name) for name in self.subscriber.sql(_NEEDED_SLOTS))

    def fail_over(self) -> None:
        """Lose the primary, promote the standby with the WAL that it has, and go on from there."""
        self.disable()
        self.ledger.look()
        self.primary.stop(immediate=True)
        if not self.standby.running:
            self.standby.start()
        if not self.is_ready:
            raise NotReached("the standby did not pass the test of readiness.")
        self.standby.promote()
        self.primary = self.standby
        self.ledger.failed_over(self.primary)
        self._run.say("The primary is lost. The standby's slots are ready, and it is promoted.")
        repoint = sql.SQL("ALTER SUBSCRIPTION sub CONNECTION {}").format(self.primary.dsn())
        self.subscriber.sql(repoint.as_string())
        self.enable()
