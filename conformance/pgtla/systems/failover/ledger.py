"""Write the failover contract's trace from what the servers show. A transaction is one row of t."""

from pgtla.scenarios import Run
from pgtla.servers.cluster import Cluster


class Ledger:
    def __init__(self, run: Run, subscriber: Cluster) -> None:
        self._trace = run.client_trace("failover-contract")
        self._subscriber = subscriber
        self._committed: set[int] = set()
        self._last_arrival = 0

    def committed(self, txn: int) -> None:
        self._committed.add(txn)
        self._trace.log("commit", txn=txn)

    def emptied(self) -> None:
        self._trace.log("subscribe")

    def failed_over(self, primary: Cluster) -> None:
        rows = {txn for (txn,) in primary.sql("SELECT txn FROM t")} & self._committed
        self._trace.log("failover", commits=len(rows), prepares=[])

    def look(self) -> None:
        """Record what the subscriber has been given since the last look. Apply must be at rest."""
        arrivals = "SELECT arrival, txn FROM t WHERE arrival > %s ORDER BY arrival"
        for arrival, txn in self._subscriber.sql(arrivals, [self._last_arrival]):
            self._trace.log("apply", txn=txn)
            self._last_arrival = arrival

    def end(self) -> None:
        self._trace.end()
