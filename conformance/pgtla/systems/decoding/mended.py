"""Where a slot begins and resumes: bugs that PostgreSQL has mended. See docs/history.md."""

from collections.abc import Iterable

from pgtla.hunting.sessions import STILL_WAL
from pgtla.scenarios import Run, scenario
from pgtla.systems.decoding.consumer import consuming
from pgtla.systems.decoding.publisher import Slot
from pgtla.systems.decoding.stream import Sent
from pgtla.systems.decoding.witness import CONTRACT, Witness

_SLOT = "pub"  # and its publication
_CREATE = "SELECT lsn - '0/0' FROM pg_create_logical_replication_slot(%s, 'pgoutput')"


@scenario("decoding-half-transaction", control="the other slot is not read meanwhile.")
def half_transaction(run: Run) -> None:
    """A slot is created beside an open transaction, while another slot saves a snapshot. Before
    16.4 it begins at that snapshot, and sends the transaction's tail alone."""
    stage = _Stage(run)
    server, writer = stage.server, stage.server.connect()
    server.sql(_CREATE, ["other"])
    writer.execute("BEGIN; INSERT INTO t VALUES (1)")
    creation = run.background(lambda: server.value(_CREATE, [_SLOT]))
    server.wait_until("SELECT true FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted")
    run.say("A transaction writes row 1. The creation of a slot waits for it.")
    server.sql("CHECKPOINT")
    if not run.control:
        server.sql("SELECT pg_replication_slot_advance('other', pg_current_wal_lsn())")
        run.say("Another slot passes a checkpoint, and saves its snapshot there.")
    writer.execute("INSERT INTO t VALUES (2)")
    before_commit = server.value("SELECT pg_current_wal_insert_lsn() - '0/0'")
    writer.execute("COMMIT")
    is_owed = creation.result() <= before_commit
    run.say(f"It writes row 2, and commits {'after' if is_owed else 'before'} the slot's start.")
    if is_owed:
        stage.committed(1, 2)
    stage.insert(3)
    stage.received(Slot(_SLOT, server.connect()).consume())
    stage.end()


@scenario("decoding-old-confirmation", control="the client does not confirm the older position.")
def old_confirmation(run: Run) -> None:
    """A client confirms a position that it has no need to store. It restarts, and confirms the one
    that it did store. Before 17.6 the slot goes back, and sends again what lies between."""
    stage = _Stage(run)
    stage.server.sql(_CREATE, [_SLOT])
    stored = stage.deliver(1)
    stage.deliver(2)
    with consuming(stage.server, _SLOT) as consumer:
        if not run.control:
            consumer.confirm(stored)
            run.say("The client connects again, confirms the position after row 1, and leaves.")
    stage.deliver(3)
    stage.end()


@scenario("decoding-clean-restart", control="the server is not restarted.")
def clean_restart(run: Run) -> None:
    """The server is shut down cleanly after a client has confirmed all. Before 17 it does not save
    that position, and a client that keeps none of its own gets rows again."""
    stage = _Stage(run)
    stage.server.sql(_CREATE, [_SLOT])
    stage.deliver(1)
    if not run.control:
        stage.server.restart()
        run.say("The server is shut down with a checkpoint, and started.")
    stage.deliver(2)
    stage.end()


class _Stage:
    """No `reconnect` is logged: it would allow repeats, and all that came has been confirmed."""

    def __init__(self, run: Run) -> None:
        self._say = run.say
        self.server = run.sandbox.cluster("publisher", {**STILL_WAL, "wal_level": "logical"})
        self.server.sql(f"CREATE TABLE t (id int); CREATE PUBLICATION {_SLOT} FOR TABLE t")
        trace = run.client_trace(CONTRACT)
        trace.log("publication", table="t", published=True)
        self._witness = Witness([trace])

    def committed(self, *rows: int) -> None:
        """A transaction goes by its first row."""
        self._witness.wrote(rows[0], "t", rows)
        self._witness.committed(rows[0])

    def insert(self, row: int) -> None:
        self.server.sql("INSERT INTO t VALUES (%s)", [row])
        self.committed(row)
        self._say(f"Row {row} commits.")

    def received(self, messages: Iterable[Sent]) -> None:
        rows = [each for each in messages if each.kind == "Insert"]
        for each in rows:
            self._witness.received(each)
        self._say(f"The slot sends {' '.join(str(each.subject) for each in rows) or 'nothing'}.")

    def deliver(self, row: int) -> int:
        """Commit a row, and have a client stream as far as that. Returns what it confirms."""
        self.insert(row)
        with consuming(self.server, _SLOT) as consumer:
            messages, position = consumer.read_through(row)
            consumer.confirm(position)
        self.received(messages)
        return position

    def end(self) -> None:
        self._witness.end()
