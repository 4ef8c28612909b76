"""The model's table and the publisher's log of a behaviour, as SQL."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from pgtla.catalogue import Values
from pgtla.servers.cluster import Connection
from pgtla.servers.pair import PUBLICATION, SUBSCRIPTION
from pgtla.systems.apply.applier.pair import ApplierPair

Rows = list[list[int]]
"""The rows of t in order of id, each as [id, u, the transaction that wrote it]. NULL is 0."""

_ROWS = "SELECT ARRAY[id::int, coalesce(u, 0), writer] FROM public.t ORDER BY id"

TRIGGER_SAYS = "the trigger"

_READING_TRIGGER = f"""
    CREATE FUNCTION read_table() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        RAISE LOG '{TRIGGER_SAYS} of % % sees %', TG_OP, coalesce(NEW.id, OLD.id), ARRAY({_ROWS});
        RETURN coalesce(NEW, OLD);
    END $$;
    CREATE TRIGGER read_table BEFORE {{}} ON t FOR EACH ROW EXECUTE FUNCTION read_table();
    ALTER TABLE t ENABLE ALWAYS TRIGGER read_table
"""

# pgoutput leaves out a transaction with no change. A change that has no key, and that the
# subscriber discards, makes one that is sent and writes nothing.
_DISCARDING_TRIGGER = """
    CREATE FUNCTION discard() RETURNS trigger LANGUAGE plpgsql IMMUTABLE
        AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER discard BEFORE INSERT ON elsewhere FOR EACH ROW EXECUTE FUNCTION discard();
    ALTER TABLE elsewhere ENABLE ALWAYS TRIGGER discard
"""

# The key's columns then come in another order, so that its bytes match none from before.
_ALTER_IDENTITY = """
    ALTER TABLE t DROP COLUMN part;
    ALTER TABLE t ADD COLUMN part int DEFAULT 0, ADD PRIMARY KEY (part, id)
"""

_COMMITS = """
    SELECT xid::text::bigint, max(lsn) - '0/0'
    FROM pg_logical_slot_peek_binary_changes(
        %s, NULL, NULL, 'proto_version', '1', 'publication_names', %s, 'origin', 'none')
    GROUP BY 1 ORDER BY 2
"""


class Statement(msgspec.Struct, frozen=True):
    """As in specs/apply/ApplyTable.tla."""

    op: str
    old: int
    new: int
    u: int
    hazards: frozenset[str]


class Transaction(msgspec.Struct, frozen=True):
    schema: int
    statements: tuple[Statement, ...]


class ApplyStage(msgspec.Struct, frozen=True):
    rows: Rows
    transactions: tuple[Transaction, ...]
    hanging: tuple[int, ...]
    stops: tuple[int, ...] = ()


def rows_of(session: Connection) -> Rows:
    return [row for (row,) in session.execute(_ROWS)]


class History:
    """Transactions that are all committed on the publisher, and wait in a subscription's slot.

    The model names each by its position, from 1, which is both its xid and its LSN.
    """

    def __init__(self, pair: ApplierPair, stage: ApplyStage, switches: Values) -> None:
        self._transactions = stage.transactions
        self._statements = [each for one in stage.transactions for each in one.statements]
        self._respelt = any("key" in each.hazards for each in self._statements)
        self._create(pair, stage.rows, switches)
        pair.subscribe(options={"copy_data": False, "enabled": False, "origin": "none"})

        with pair.publisher.connect() as session:
            self.states = [rows_of(session)]
            schema = 1
            for position, transaction in enumerate(stage.transactions, 1):
                if transaction.schema > schema:
                    session.execute(_ALTER_IDENTITY)
                    schema = transaction.schema
                self._commit(session, position, transaction)
                self.states.append(rows_of(session))
            commits = session.execute(_COMMITS, [SUBSCRIPTION, PUBLICATION]).fetchall()
        self._xids = [xid for xid, _ in commits]
        self._ends = [int(end) for _, end in commits]

    def position_of_xid(self, xid: int | None) -> int:
        return self._xids.index(xid) + 1 if xid else 0

    def xid_at(self, position: int) -> int:
        return int(self._xids[position - 1])

    def position_of_lsn(self, lsn: int) -> int:
        return bisect_right(self._ends, lsn)

    def is_empty(self, xid: int) -> bool:
        return not self._transactions[self.position_of_xid(xid) - 1].statements

    def _create(self, pair: ApplierPair, rows: Rows, switches: Values) -> None:
        kind = "numeric" if self._respelt else "int"
        columns = f"part int DEFAULT 0, id {kind}, u int, writer int"
        both = [f"CREATE TABLE t ({columns})", "CREATE TABLE elsewhere (n int)"]
        local = [_DISCARDING_TRIGGER]
        if switches["identity"] != "nothing":
            key = "id" if self._respelt else "part, id"
            both.append(f"ALTER TABLE t ADD PRIMARY KEY ({key})")
        if switches["identity"] == "full":
            both.append("ALTER TABLE t REPLICA IDENTITY FULL")
        if switches["unique_values"]:
            indexed = local if switches["constraint"] == "subscriber-unique" else both
            indexed.append("CREATE UNIQUE INDEX ON t (u)")
        both += [_insert(str(id), u, writer) for id, u, writer in rows]
        if firing := sorted({each.op for each in self._statements if "trigger" in each.hazards}):
            both.append(_READING_TRIGGER.format(" OR ".join(firing)))
        pair.publisher.sql(";".join(both))
        pair.subscriber.sql(";".join(both + local))

    def _commit(self, session: Connection, position: int, transaction: Transaction) -> None:
        with session.transaction():
            if not transaction.statements:
                session.execute("INSERT INTO elsewhere VALUES (0)")
            for statement in transaction.statements:
                # As in specs/apply/ApplyTable.tla, each transaction has a spelling of its own.
                decimals = f".{'0' * position}" if "key" in statement.hazards else ""
                if self._respelt and statement.old:
                    with _unpublished(session):
                        old = statement.old
                        session.execute(f"UPDATE t SET id = {old}{decimals} WHERE id = {old}")
                session.execute(_sql(statement, f"{statement.new}{decimals}", position))


def _insert(id: str, u: int, writer: int) -> str:
    return f"INSERT INTO t (id, u, writer) VALUES ({id}, {u or 'NULL'}, {writer})"


def _sql(statement: Statement, new_id: str, writer: int) -> str:
    values = f"id = {new_id}, u = {statement.u or 'NULL'}, writer = {writer}"
    return {
        "insert": _insert(new_id, statement.u, writer),
        "update": f"UPDATE t SET {values} WHERE id = {statement.old}",
        "delete": f"DELETE FROM t WHERE id = {statement.old}",
        "truncate": "TRUNCATE t",
    }[statement.op]


@contextmanager
def _unpublished(session: Connection) -> Iterator[None]:
    """The subscription asks only for changes that have no origin."""
    session.execute(
        "SELECT pg_replication_origin_create('unpublished')"
        " WHERE pg_replication_origin_oid('unpublished') IS NULL;"
        "SELECT pg_replication_origin_session_setup('unpublished')"
    )
    yield
    session.execute("SELECT pg_replication_origin_session_reset()")
