"""A client of the streaming protocol, which confirms only what it is told to."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import OperationalError, pq
from psycopg.conninfo import make_conninfo

from pgtla.servers.cluster import Cluster
from pgtla.servers.waiting import wait_for
from pgtla.systems.decoding.stream import Sent, summarise

_START = "START_REPLICATION SLOT {0} LOGICAL 0/0 (proto_version '1', publication_names '{0}')"
_DATA = struct.Struct("!cQQQ")  # w, its position, the end of the WAL, the time
_STATUS = struct.Struct("!cQQQQ?")  # r, written, flushed, applied, the time, whether to reply


class Consumer:
    def __init__(self, connection: pq.abc.PGconn) -> None:
        self._connection = connection

    def read_through(self, row: int) -> tuple[list[Sent], int]:
        """All up to the commit of that row's transaction, and the position after it."""
        sent: list[Sent] = []
        position = 0
        while not (Sent("Insert", row) in sent and sent[-1].kind == "Commit"):
            message = wait_for(f"the slot to send row {row}", self._next)
            if message[:1] == b"w":
                position = _DATA.unpack_from(message)[1]
                sent.append(summarise(message[_DATA.size :]))
        return sent, position

    def confirm(self, position: int) -> None:
        self._connection.put_copy_data(_STATUS.pack(b"r", position, position, position, 0, False))
        self._connection.flush()

    def _next(self) -> bytes:
        self._connection.consume_input()
        size, message = self._connection.get_copy_data(1)
        if size < 0:
            self._connection.get_result()
            raise OperationalError(f"The stream ended. {self._connection.get_error_message()}")
        return bytes(message)


@contextmanager
def consuming(server: Cluster, slot: str) -> Iterator[Consumer]:
    """Stream a slot, with the publication of its name. Afterwards the server has heard all."""
    dsn = make_conninfo(server.dsn(), replication="database", hostaddr="", options="")
    connection = pq.PGconn.connect(dsn.encode())
    try:
        if connection.exec_(_START.format(slot).encode()).status != pq.ExecStatus.COPY_BOTH:
            raise OperationalError(connection.get_error_message())
        yield Consumer(connection)
        connection.put_copy_end()
        connection.flush()
        server.wait_until(
            "SELECT NOT active FROM pg_replication_slots WHERE slot_name = %s", [slot]
        )
    finally:
        connection.finish()
