"""The primary's slot changes, or is replaced, and the synced one is left as it was."""

import psycopg

from pgtla.scenarios import NotReached, Run, scenario
from pgtla.servers.waiting import wait_for
from pgtla.systems.failover.rig import Rig

_BEFORE_CREATION = "replication-slot-create-begin"
_HAS_INJECTION_POINTS = "SELECT true FROM pg_available_extensions WHERE name = 'injection_points'"
_UNDECODABLE = "unexpected logical decoding status change"
_STATE_IS = "SELECT srsubstate = %s FROM pg_subscription_rel"
_HAS_STOPPED = "SELECT NOT subenabled FROM pg_subscription"
_SYNC_SLOT = """
    SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE slot_name ~ '_sync_'
"""


@scenario("failover-wal-level", control="another slot keeps logical WAL on.")
def wal_level(run: Run) -> None:
    """From version 19, the last slot takes logical WAL with it. If it goes and comes back within a
    round of synchronisation, the standby gets a ready slot that cannot be decoded."""
    advice = "Use --pg-bin with a build of 19 or later that has the module injection_points."
    if run.postgres.major < 19:
        raise NotReached("logical WAL follows the slots from version 19.", advice)
    rig = Rig(run)
    if not rig.primary.value(_HAS_INJECTION_POINTS):
        raise NotReached("nothing can hold a round of synchronisation.", advice)
    rig.primary.sql("CREATE EXTENSION injection_points")
    rig.primary.configure({"wal_level": "replica"})
    rig.primary.restart()
    if run.control:
        rig.primary.sql("SELECT pg_create_logical_replication_slot('other', 'pgoutput')")
    rig.subscribe()
    rig.replay()

    rig.standby.sql("SELECT injection_points_attach(%s, 'wait')", [_BEFORE_CREATION])
    syncing = run.background(lambda: rig.standby.sql("SELECT pg_sync_replication_slots()"))
    waits = "SELECT true FROM pg_stat_activity WHERE wait_event = %s"
    rig.standby.wait_until(waits, [_BEFORE_CREATION])
    run.say("The standby fetches the slot, and is held before it creates its own.")
    rig.unsubscribe()
    if not run.control:
        rig.primary.wait_until("SELECT current_setting('effective_wal_level') = 'replica'")
    rig.subscribe()
    run.say("The subscription is dropped and created again.")
    rig.replay()
    rig.standby.sql("SELECT injection_points_detach(%s)", [_BEFORE_CREATION])
    rig.standby.sql("SELECT injection_points_wakeup(%s)", [_BEFORE_CREATION])
    syncing.result()

    rig.commit(1)
    rig.catch_up()
    failure = ""
    try:
        rig.sync()
    except psycopg.errors.InternalError_ as error:
        failure = f"{error.diag.message_primary}"
    run.check("SyncNeverFails", not failure, failure or "the next round succeeds")
    rig.fail_over()
    rig.commit(2)
    rig.finish()
    stuck = _UNDECODABLE in rig.subscriber.log.read_text(errors="replace")
    run.check("ReadySlotWorks", not stuck, _UNDECODABLE if stuck else "the slot can be decoded")


@scenario("failover-copy-retried")
def copy_retried(run: Run) -> None:
    """A table's second copy is promoted with the sync slot of its first, which has the same name.
    That does no harm, since the sync worker's origin says where its copy ends."""
    rig = Rig(run)
    rig.create_slot("older")  # it keeps the standby's catalog rows, as any older slot would
    rig.sync()
    rig.commit(1)
    rig.subscriber.sql("ALTER TABLE t ADD CONSTRAINT refuse CHECK (false)")
    rig.subscribe(copy_data=True)
    rig.subscriber.wait_until(_HAS_STOPPED)
    rig.disable()
    rig.subscriber.sql("ALTER TABLE t DROP CONSTRAINT refuse")
    run.say("The first copy fails, and leaves its slot.")
    rig.sync()
    rig.commit(2)
    rig.subscriber.configure({"max_sync_workers_per_subscription": 0})
    rig.enable()
    rig.catch_up()

    with rig.subscriber.connect() as gate:
        gate.execute("BEGIN; LOCK t")
        rig.subscriber.configure({"max_sync_workers_per_subscription": 1})
        rig.subscriber.wait_until("SELECT true FROM pg_locks WHERE NOT granted")
        with rig.subscriber.frozen("logical replication apply worker", "LogicalApplyMain"):
            gate.execute("COMMIT")
            rig.subscriber.wait_until(_STATE_IS, ["f"])
            rig.subscriber.sql("ALTER SUBSCRIPTION sub DISABLE")
            rig.subscriber.sql(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_subscription"
                " WHERE relid IS NOT NULL"
            )
    run.say("The second copy ends, and its worker is stopped before it has caught up.")
    if rig.standby.value(_SYNC_SLOT) in (None, rig.primary.value(_SYNC_SLOT)):
        raise NotReached("the standby does not have the first copy's slot.")
    rig.commit(3)
    rig.replay()
    rig.fail_over()
    rig.subscriber.wait_until(_STATE_IS, ["r"])
    rig.finish()


@scenario("failover-copied-again", control="the slots are synced once more.")
def copied_again(run: Run) -> None:
    """The finding tablesync-publisher-crash, with no crash: a synced slot that lags sends again
    what apply had skipped, and the table has it from its copy."""
    rig = Rig(run, published=False)
    rig.subscribe()
    rig.sync()
    rig.primary.sql("ALTER PUBLICATION pub ADD TABLE t")
    rig.commit(1)
    rig.catch_up()
    rig.disable()
    rig.enable()
    run.say("Apply skips T1, as it does not know the table yet, and restarts.")
    rig.subscriber.sql("ALTER SUBSCRIPTION sub REFRESH PUBLICATION")
    wait_for(
        "the table to be ready", lambda: rig.end_of_wal and rig.subscriber.value(_STATE_IS, ["r"])
    )
    run.say("The table is copied, and becomes READY.")
    rig.catch_up()
    if run.control:
        rig.sync()
    rig.fail_over()
    rig.finish()
