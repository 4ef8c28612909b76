"""What the one table holds, and what is prepared, in the words of the failover contract."""

import re
from collections.abc import Sequence

from pgtla.hunting.sessions import Server
from pgtla.hunting.stage import Unjudged
from pgtla.hunting.subscribed.witness import Witness

# Apply stops at these, so its log is the only sign of what it was given.
_REFUSALS = {
    "apply_prepare": r'transaction identifier "pg_gid_\d+_(\d+)" is already in use',
    "apply_commit_prepared": r'prepared transaction with identifier "pg_gid_\d+_(\d+)" does not',
}
_PREPARED = "SELECT transaction::text, gid FROM pg_prepared_xacts ORDER BY prepared"


class FailoverWitness(Witness):
    """A prepared transaction inserts one row, and has that for its name."""

    def __init__(self, publisher: Server, subscriber: Server, tables: Sequence[str]) -> None:
        super().__init__(publisher, subscriber, tables)
        (self._table,) = tables
        self._row_of_xid: dict[str, int] = {}
        self._prepared_at: dict[int, int] = {}  # each row, and the end of the WAL just afterwards
        self._prepared_here: dict[str, int] = {}  # by the subscriber's xid
        self._log_read = 0

    def published(self, table: str, row: int) -> None:
        xid = self.publisher.value(f"SELECT xmin::text FROM {table} WHERE id = %s", row)
        if self._row_of_xid.get(xid) != (row if row in self._prepared_at else None):
            raise Unjudged("a prepared transaction has other rows than the one that names it")
        self.log("commit", txn=row)

    def hear_publisher(self, statement: str) -> None:
        super().hear_publisher(statement)
        for xid, gid in self.publisher.rows(_PREPARED):
            if xid not in self._row_of_xid:
                if not gid.isdecimal() or int(gid) in self._prepared_at:
                    raise Unjudged("a prepared transaction is not named by its row")
                self._row_of_xid[xid] = row = int(gid)
                end = self.publisher.value("SELECT pg_current_wal_flush_lsn() - '0/0'")
                self._prepared_at[row] = end
                self.log("prepare", txn=row)

    def joined(self, table: str) -> None:
        pass

    def left(self, table: str) -> None:
        if self._prepared_here:
            raise Unjudged("the table leaves the subscription, with a transaction prepared")
        self.log("subscribe")

    def failed_over(self, primary: Server) -> None:
        self.publisher, rows = primary, self.committed[self._table]
        kept = self.rows(self._table)
        rows[:] = [each for each in rows if each in kept]
        end = primary.value("SELECT pg_last_wal_replay_lsn() - '0/0'")
        kept += [int(gid) for _, gid in primary.rows(_PREPARED)]
        self._prepared_at = {k: at for k, at in self._prepared_at.items() if at <= end or k in kept}
        self._row_of_xid = {k: v for k, v in self._row_of_xid.items() if v in self._prepared_at}
        self.log("failover", commits=len(rows), prepares=[*self._prepared_at])
        self.hear_publisher("")

    def look(self) -> None:
        if self._table not in self.seen:
            return
        # What has ended by now has its row in the table when that is read, or never will.
        pending = dict(self.subscriber.rows(_PREPARED))
        seen, rows = self.seen[self._table], self.arrivals(self._table)
        self.seen[self._table] = rows
        for xid in [each for each in pending if each not in self._prepared_here]:
            if all(row.local_xid != xid for row in rows):
                self._prepared_here[xid] = row = self._row_of_xid[pending[xid].rpartition("_")[2]]
                self.log("apply_prepare", txn=row)

        new = [each for each in rows if each not in seen]
        order = {row: index for index, row in enumerate(self.committed[self._table])}
        copied = sorted((each for each in new if each.copied), key=lambda x: order.get(x.id, 0))
        for each in (*copied, *(each for each in new if not each.copied)):
            was_prepared = self._prepared_here.pop(each.local_xid, None) is not None
            self.log("apply_commit_prepared" if was_prepared else "apply", txn=each.id)
        for xid in self._prepared_here.keys() - pending:
            self.log("apply_rollback_prepared", txn=self._prepared_here.pop(xid))

        log = self.subscriber.log()
        for event, pattern in _REFUSALS.items():
            for xid in dict.fromkeys(re.findall(pattern, log[self._log_read :])):
                self.log(event, txn=self._row_of_xid[xid])
        self._log_read = len(log)
