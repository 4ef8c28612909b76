"""A promotion restarts decoding, and so brings out a bug of that."""

from pgtla.scenarios import NotReached, Run, scenario
from pgtla.systems.failover.rig import Rig

_RESTARTS_FROM = """
    SELECT restart_lsn - '0/0' >= %s FROM pg_replication_slots WHERE slot_name = 'sub'
"""


@scenario("failover-decoding-restart", control="restart_lsn stays before the ALTER PUBLICATION.")
def decoding_restart(run: Run) -> None:
    """The finding decoding-restart, through a synced slot: a table joins the publication beside an
    open writer, and the promoted standby does not send its later rows."""
    rig = Rig(run)
    rig.subscribe()
    rig.sync()
    rig.primary.sql("ALTER PUBLICATION pub DROP TABLE t")
    log_running_xacts = "SELECT" if run.control else "SELECT pg_log_standby_snapshot()"
    with rig.primary.connect() as writer, writer.transaction():
        with rig.primary.connect() as owner, owner.transaction():
            owner.execute("ALTER PUBLICATION pub ADD TABLE t")
            altered = rig.end_of_wal
            rig.primary.sql(log_running_xacts)
            writer.execute("INSERT INTO t VALUES (0)")  # not yet published, and so not owed
        run.say("The table joins the publication beside an open writer.")
        rig.catch_up()
        rig.primary.sql(log_running_xacts)
        rig.catch_up()
        rig.sync()
        if rig.standby.value(_RESTARTS_FROM, [altered]) == run.control:
            raise NotReached("the synced slot's restart_lsn is on the wrong side of the ALTER.")
        rig.disable()
    run.say("The subscriber disconnects, and the writer commits.")
    rig.replay()
    rig.fail_over()
    rig.commit(1)
    rig.finish()
