"""The findings of TableSyncDdl.tla. An episode cannot have their statements."""

from typing import Annotated, Literal

import psycopg

from pgtla.scenarios import NotReached, Run, option, scenario
from pgtla.servers.pair import SUBSCRIPTION, Pair
from pgtla.systems.tablesync.gates import (
    ALL_READY,
    BLOCKED_BY,
    Gates,
    add_tables,
    await_slot,
    compare,
)


@scenario("tablesync-rewrite", control="the table is locked, and not rewritten.")
def rewrite(run: Run) -> None:
    """The publisher rewrites a table between the snapshot and the COPY, which finds no rows."""
    pair = Pair.start(run.sandbox)
    publisher = pair.publisher
    pair.on_both("CREATE TABLE t (id int); CREATE TABLE other (id int)")
    pair.subscribe("TABLE other")
    publisher.sql("INSERT INTO t VALUES (1), (2), (3)")
    first, second, third = (publisher.connect() for _ in range(3))

    # A new slot waits for the open transactions, and then for those that began meanwhile.
    first.execute("BEGIN; SELECT pg_current_xact_id()")
    add_tables(pair, "t")
    publisher.wait_until(BLOCKED_BY, [first.info.backend_pid])
    second.execute("BEGIN; SELECT pg_current_xact_id()")
    first.execute("COMMIT")
    publisher.wait_until(BLOCKED_BY, [second.info.backend_pid])
    run.say("t joins the subscription. Its sync slot waits for an open transaction.")

    ddl = "LOCK TABLE t" if run.control else "ALTER TABLE t ALTER id TYPE bigint"
    third.execute(f"BEGIN; {ddl}")
    second.execute("COMMIT")
    publisher.wait_until(f"{BLOCKED_BY} AND wait_event = 'relation'", [third.info.backend_pid])
    third.execute("COMMIT")
    run.say(f"The sync worker has its snapshot, and waits for {ddl}, which commits.")
    pair.subscriber.wait_until(ALL_READY)
    compare(run, publisher, pair.subscriber, ["t"])


@scenario("tablesync-failed-drop", control="there is no DROP SUBSCRIPTION.")
def failed_drop(
    run: Run,
    *,
    worker: Annotated[Literal["sync", "apply"], option("Whose origin matters.")] = "sync",
) -> None:
    """A DROP SUBSCRIPTION that fails has erased a worker's origin, so a row comes twice."""
    pair = Pair.start(run.sandbox)
    publisher, subscriber = pair.publisher, pair.subscriber
    gates = Gates(pair, ["t", "other"], closed=3)
    pair.subscribe("TABLE other")
    publisher.sql("INSERT INTO t VALUES (1)")
    add_tables(pair, "t")
    gates.await_worker(1)
    if worker == "apply":
        gates.open(1)
        subscriber.wait_until(ALL_READY)
    for row in (2, 3):
        publisher.sql(f"INSERT INTO t VALUES ({row})")
    if worker == "sync":
        await_slot(publisher, SUBSCRIPTION)
        gates.open(1)
    gates.open(2)
    gates.await_worker(3)
    run.say(f"The {worker} worker has committed row 2, and is held at row 3.")

    publisher.crash()
    run.say("The publisher crashes.")
    if not run.control:
        try:
            subscriber.sql(f"DROP SUBSCRIPTION {SUBSCRIPTION}")
        except psycopg.errors.ConnectionFailure:
            run.say("DROP SUBSCRIPTION cannot reach it, and is rolled back.")
        else:
            raise NotReached("DROP SUBSCRIPTION did not fail.")
    publisher.start()
    gates.open(3)
    subscriber.wait_until(ALL_READY)
    subscriber.wait_until("SELECT true FROM t WHERE id = 3")
    compare(run, publisher, subscriber, ["t"])
