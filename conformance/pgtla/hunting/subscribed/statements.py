"""The statements that an episode with a subscription may have, and why no others."""

import re

from pgtla.hunting.episode import Flaw, Place
from pgtla.hunting.subscribed.moves import CONNINFO, SUBSCRIBER

_TABLE = re.compile(r"CREATE TABLE ([a-z][a-z0-9_]*) ?\( ?id (?:int|int4|integer) ?\)", re.I)

# Each form in words, and its pattern.
_ANYWHERE = {
    "SELECT, BEGIN, COMMIT, ROLLBACK, SAVEPOINT, LOCK, CHECKPOINT, ALTER SYSTEM": (
        r"(SELECT|BEGIN|COMMIT|ROLLBACK|SAVEPOINT|LOCK|CHECKPOINT|ALTER SYSTEM)\b.*"
    ),
    "DO $$ BEGIN ASSERT ...": r"DO .. BEGIN ASSERT\b.*",
}
_ON_PUBLISHER = {
    "INSERT, PREPARE TRANSACTION": r"(INSERT|PREPARE TRANSACTION)\b.*",
    "CREATE PUBLICATION pub [FOR TABLE t, ... | FOR ALL TABLES]": (
        r"CREATE PUBLICATION pub( FOR TABLE [\w, ]+| FOR ALL TABLES)?"
    ),
    "ALTER PUBLICATION pub {ADD | SET | DROP} TABLE t, ...": (
        r"ALTER PUBLICATION pub (ADD|SET|DROP) TABLE [\w, ]+"
    ),
}
_ON_SUBSCRIBER = {
    f"CREATE SUBSCRIPTION sub CONNECTION {CONNINFO} PUBLICATION pub [WITH (...)]": (
        rf"CREATE SUBSCRIPTION sub CONNECTION {CONNINFO} PUBLICATION pub\b.*"
    ),
    "ALTER SUBSCRIPTION sub {ENABLE | DISABLE | REFRESH ... | SET (...)}": (
        r"ALTER SUBSCRIPTION sub (ENABLE|DISABLE|REFRESH .*|SET \(.*)"
    ),
    "DROP SUBSCRIPTION sub": r"DROP SUBSCRIPTION sub",
    "TRUNCATE t": r"TRUNCATE \w+",
}

# What is refused in a statement of any form, and in the name of a setting.
_BEYOND = {
    r"SUBSCRIPTION.*slot_name": "slot_name may choose a slot that does not have all the rows",
    r"SUBSCRIPTION.*origin|origin_(?!status)": "an origin may rightly have rows passed over",
    r"drop_replication_slot": "dropping a slot by hand may rightly lose rows",
    r"_standby_slots": (
        "pgtla sets synchronized_standby_slots, without which a failover promises nothing"
    ),
}
# Why a statement may be of no allowed form. The first that fits is given.
_REASONS = {
    r"^(UPDATE|DELETE|MERGE|TRUNCATE|INSERT|COPY)\b": (
        "a row is followed by its number, so only the publisher's INSERT may change rows"
    ),
    r"^\w+ SUBSCRIPTION (?!sub\b)": "the subscription must be named sub",
    r"PUBLICATION (?!pub\b|WITH\b)\w": "the publication must be named pub",
    r"^\w+ PUBLICATION .*\(": (
        "the subscriber must be owed every row, so a publication has no row filter, "
        "column list or option"
    ),
    r"^CREATE TABLE": "tables are created in setup.all",
}


def table_of(place: Place, statement: str) -> str:
    """The name of the table that a statement in the common setup creates."""
    if table := _TABLE.fullmatch(_plain(statement)):
        return table[1].lower()
    raise Flaw(
        place,
        "This is not of the form `CREATE TABLE t (id int)`.",
        "A row is one number, and setup.all creates only tables. Write it so.",
    )


def require_allowed(place: Place, statement: str, on: str, publisher: str) -> None:
    plain, refusal = _plain(statement), f"This statement on the {on} cannot be judged"
    if why := beyond(plain):
        raise Flaw(place, f"{refusal}: {why}.", "Leave that out.")
    forms = {publisher: _ON_PUBLISHER, SUBSCRIBER: _ON_SUBSCRIBER}.get(on, {}) | _ANYWHERE
    if not any(re.fullmatch(each, plain, re.I) for each in forms.values()):
        why = _first(_REASONS, plain) or "it is of no form that pgtla follows there"
        raise Flaw(place, f"{refusal}: {why}.", "\n  ".join([f"The {on} may run:", *forms]))


def beyond(text: str) -> str | None:
    """Why it might rightly make the servers differ."""
    return _first(_BEYOND, text)


def _first(reasons: dict[str, str], text: str) -> str | None:
    return next((why for each, why in reasons.items() if re.search(each, text, re.I)), None)


def _plain(statement: str) -> str:
    return " ".join(statement.split()).rstrip("; ")
