"""What each table holds, in the words of the table-sync contract."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from pgtla.hunting.sessions import Server
from pgtla.hunting.subscribed.witness import Row, Witness

_READY = "SELECT srrelid::regclass::text FROM pg_subscription_rel WHERE srsubstate = 'r'"


class TableSyncWitness(Witness):
    def __init__(self, publisher: Server, subscriber: Server, tables: Sequence[str]) -> None:
        super().__init__(publisher, subscriber, tables)
        self._ready: set[str] = set()

    def published(self, table: str, row: int) -> None:
        self.log("publish", table=table, xid=row)

    def joined(self, table: str) -> None:
        self.log("subscribe", table=table)

    def left(self, table: str) -> None:
        self._ready.discard(table)
        self.log("unsubscribe", table=table)

    def look(self, *, after_crash: bool = False) -> None:
        # First, so that a table is not logged as READY before its copy.
        ready = {table for (table,) in self.subscriber.rows(_READY)}
        for table, seen in self.seen.items():
            self.seen[table] = rows = self.arrivals(table)
            new = [row for row in rows if row not in seen]
            if after_crash:
                # A table that has been copied since was not READY when the server started.
                if table not in ready or any(row.copied for row in new):
                    self._ready.discard(table)
                kept = len(rows) - len(new)
                self.log("crash", table=table, kept=kept, ready=table in self._ready)
            self._log_arrivals(table, new)
            if table in ready - self._ready:
                self._ready.add(table)
                self.log("ready", table=table)

    def _log_arrivals(self, table: str, rows: Iterable[Row]) -> None:
        for (_, copied), together in groupby(rows, lambda row: (row.local_xid, row.copied)):
            xids = [row.id for row in together]
            if copied:
                self.log("copy", table=table, xids=xids)
                continue
            for xid in xids:
                self.log("apply", table=table, xid=xid)
