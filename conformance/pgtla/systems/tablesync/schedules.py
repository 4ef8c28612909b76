"""The scenario of each finding, and its control. Their episodes are in models/tablesync/episodes.

Each also runs to its end on a server that has the repair.
"""

from pgtla.hunting.edits import Edit, before, without
from pgtla.hunting.single import act
from pgtla.hunting.subscribed.moves import SUBSCRIBER, sql
from pgtla.scenarios import Run, Scenario, scenario

_LEFT_ALONE = "with apply left alone", without("restart-apply")
_RELEASED = before("DROP TABLE", sql(SUBSCRIBER, "SELECT pg_advisory_unlock_all()", session="x"))


def _finding(name: str, about: str, differs: str, control: Edit) -> Scenario:
    def play(run: Run) -> None:
        act(run, "tablesync", name, *[control] * run.control)

    play.__doc__ = about
    return scenario(name, groups=("tablesync-hazards",), control=f"the same, {differs}.")(play)


apply_restart = _finding(
    "tablesync-apply-restart",
    "An apply worker that starts during a table's catch-up skips changes that nobody applies.",
    *_LEFT_ALONE,
)
early_target = _finding(
    "tablesync-early-target",
    "A new apply worker has a sync worker stop short of what the old one skipped.",
    *_LEFT_ALONE,
)
restart_crash = _finding(
    "tablesync-restart-crash",
    "A restarted sync worker confirms what its predecessor left unflushed.",
    "with the sync worker left alone",
    without("end-sync"),
)
slot_gone = _finding(
    "tablesync-slot-gone",
    "A crash undoes SYNCDONE after the sync slot has been dropped.",
    "with a checkpoint before the crash",
    before("crash", sql(SUBSCRIBER, "CHECKPOINT")),
)
publisher_crash = _finding(
    "tablesync-publisher-crash",
    "A transaction that apply skipped is sent again when the table is READY, and is repeated.",
    *_LEFT_ALONE,
)
cached_ready = _finding(
    "tablesync-cached-ready",
    "Apply goes on writing to a table that has been removed and added again.",
    "with apply caught up first",
    _RELEASED,
)
stale_list = _finding(
    "tablesync-stale-list",
    "Apply marks READY a table that has been removed and added again, and so it is not copied.",
    "with apply's wait over first",
    _RELEASED,
)
early_ready = _finding(
    "tablesync-early-ready",
    "Apply writes READY on a SYNCDONE that never commits, and the sync slot stays for ever.",
    *_LEFT_ALONE,
)
