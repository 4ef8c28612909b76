"""Follow what each table holds on both servers, by ordinary queries.

A transaction is a row, which is a number that no other has. On the subscriber a trigger
has the row wait while a session holds the advisory lock of that number, which is the row's gate.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from pgtla.hunting.sessions import Server
from pgtla.hunting.stage import Event, Unjudged

# The copy fires statement triggers, and apply does not.
_COPYING = """CREATE FUNCTION copying() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN PERFORM set_config('pgtla.copying', 'on', true); RETURN NULL; END $$"""
# A commit timestamp would not do: an applied transaction gets the publisher's.
_STAMPS = """
CREATE TRIGGER copying BEFORE INSERT ON {0} EXECUTE FUNCTION copying();
ALTER TABLE {0} ENABLE ALWAYS TRIGGER copying,
    ADD arrived timestamptz DEFAULT clock_timestamp(),
    ADD copied bool DEFAULT current_setting('pgtla.copying', true) IS NOT DISTINCT FROM 'on'
"""
_ARRIVALS = "SELECT arrived, copied, xmin::text, id FROM {} ORDER BY arrived, ctid"
_ROWS = "SELECT id FROM {} ORDER BY ctid"
_SUBSCRIBED = "SELECT srrelid::regclass::text FROM pg_subscription_rel ORDER BY 1"
_PUBLISHED = """SELECT prrelid::regclass::text FROM pg_publication_rel UNION ALL
SELECT relname::text FROM pg_class
WHERE relnamespace = 'public'::regnamespace AND (SELECT bool_or(puballtables) FROM pg_publication)
"""


class Row(NamedTuple):
    arrived: datetime
    copied: bool
    local_xid: str
    id: int


def gates(tables: Sequence[str]) -> Iterator[str]:
    yield (
        "CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(NEW.id); RETURN NEW; END'"
    )
    for table in tables:
        yield f"CREATE TRIGGER gate BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION gate()"
        yield f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER gate"


class Witness(ABC):
    """A subclass puts what happens in its contract's words, and judges nothing.

    It raises `Unjudged` once a difference between the servers may be by design.
    """

    def __init__(self, publisher: Server, subscriber: Server, tables: Sequence[str]) -> None:
        self.publisher = publisher
        self.subscriber = subscriber
        self.events: list[Event] = []
        self.committed: dict[str, list[int]] = {table: [] for table in tables}
        self.seen: dict[str, list[Row]] = {}  # of each table that is subscribed
        self._used: set[str] = set()  # left the subscription, and not emptied since
        self._severed: set[str] = set()  # subscribed, and no longer published
        for statement in (*gates(tables), _COPYING, *map(_STAMPS.format, tables)):
            subscriber.own().execute(statement, prepare=False)

    @abstractmethod
    def published(self, table: str, row: int) -> None: ...

    @abstractmethod
    def joined(self, table: str) -> None: ...

    @abstractmethod
    def left(self, table: str) -> None: ...

    @abstractmethod
    def look(self) -> None:
        """Log what has reached the subscriber since the last look, and bring `seen` up to date."""

    def log(self, event: str, **fields: object) -> None:
        self.events.append({"event": event, **fields})

    def arrivals(self, table: str) -> list[Row]:
        return [Row(*each) for each in self.subscriber.rows(_ARRIVALS.format(table))]

    def rows(self, table: str) -> list[int]:
        """The publisher's."""
        return [row for (row,) in self.publisher.rows(_ROWS.format(table))]

    def hear_publisher(self, statement: str) -> None:
        """After each statement that leaves no transaction open."""
        for table, known in self.committed.items():
            rows = self.rows(table)
            if None in rows:
                raise Unjudged(f"{table} has a NULL, and a row must be a number that no other has")
            if len(set(rows)) < len(rows) or not set(known) <= set(rows):
                raise Unjudged(f"{table} has a row twice on the publisher, or has lost one")
            for row in [each for each in rows if each not in known]:
                known.append(row)
                self.published(table, row)
        published = {table for (table,) in self.publisher.rows(_PUBLISHED)}
        for table in self._severed & published:
            raise Unjudged(f"{table} left the publication and came back, with no REFRESH between")
        self._severed |= self.seen.keys() - published

    def hear_subscriber(self, statement: str) -> None:
        if truncated := re.match(r"TRUNCATE (\w+)", statement, re.IGNORECASE):
            if truncated[1].lower() in self.seen:
                raise Unjudged(f"{truncated[1]} is emptied while it is subscribed")
            self._used.discard(truncated[1].lower())
        subscribed = [table for (table,) in self.subscriber.rows(_SUBSCRIBED)]
        for table in sorted(self.seen.keys() - subscribed):
            del self.seen[table]
            self._used.add(table)
            self._severed.discard(table)
            self.left(table)
        for table in [each for each in subscribed if each not in self.seen]:
            if table in self._used:
                raise Unjudged(f"{table} is subscribed again, and has not been emptied")
            if "copy_data" in statement.lower() and self.committed[table]:
                raise Unjudged(f"{table} has rows, and may not be copied")
            self.seen[table] = []
            self.joined(table)

    def require_owed(self) -> None:
        """At the end, every subscribed table must be owed all that the publisher has."""
        for table in self._severed:
            raise Unjudged(f"{table} is subscribed, and no longer published")
        if not any(self.committed[table] for table in self.seen):
            raise Unjudged("no table that is subscribed has a row")
