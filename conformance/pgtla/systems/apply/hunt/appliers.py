"""Who applies: PostgreSQL's own workers, or those of our extension."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from pgtla.hunting.episode import Value
from pgtla.hunting.game import Feature
from pgtla.servers.extension import Variant
from pgtla.systems.apply.applier.pair import EXTENSION

_RELEASED = {"design", "workers", "commit_order", "unique_keys", "dependency_table"}

# Before version 16 there is no column leader_pid.
_IS_LEADER = "to_jsonb(w) ->> 'leader_pid' IS NULL"


class Applier(NamedTuple):
    """Queries. `processes` gives the first fields of a `watch.Worker`, and the others give pids."""

    processes: str
    leaders: str
    workers: str


BUILT_IN = Applier(
    f"SELECT s.subname, subenabled, pid, {_IS_LEADER}, received_lsn"
    " FROM pg_subscription s JOIN pg_stat_subscription w ON subid = s.oid",
    f"SELECT pid FROM pg_stat_subscription w WHERE {_IS_LEADER}",
    f"SELECT pid FROM pg_stat_subscription w WHERE NOT ({_IS_LEADER})",
)
OURS = Applier(
    "SELECT subscription, true, pid, coalesce(process, 0) = 0, received_lsn"
    " FROM pgtla_apply.status WHERE pid IS NOT NULL OR coalesce(process, 0) = 0",
    "SELECT pid FROM pgtla_apply.status WHERE process = 0",
    "SELECT pid FROM pgtla_apply.status WHERE process = 1",
)

UNSUPPORTED = ("prepare", "disable", "disable-on-error")
"""The features that ours refuses."""

FEATURES = {
    "tuning": Feature("Our applier has few workers, short queues or a small table.", 0.75),
    "via-root": Feature("Partitions are published as their root.", 0.15),
    "slow": Feature("An IMMUTABLE trigger makes the rows of one table slow to apply.", 0.15),
    "local-wait": Feature("A session that holds apply back asks for a table, and waits.", 0.15),
}
_TUNINGS: dict[str, tuple[Value, ...]] = {
    "workers": (1, 2, 2, 3),
    "queue_depth": (1, 2, 128),
    "dependency_table": ("local", "local", "shared"),
    "sweep_at": (1, 1024),
    "table_cap": (4, *[1000] * 4),
}


def tuning(random: Random) -> dict[str, Value]:
    """Settings of the subscriber under which ours must do as well as under its defaults."""
    return {f"{EXTENSION}.{name}": random.choice(values) for name, values in _TUNINGS.items()}


def variant_for(switches: Mapping[str, Value]) -> Variant | None:
    """The build of ours that has those settings. With none, PostgreSQL applies."""
    if not switches:
        return None
    return Variant.RELEASE if switches.keys() <= _RELEASED else Variant.TEST
