"""The scenarios of findings, and their controls. The episodes are in models/failover/episodes."""

from typing import Annotated

from pgtla.hunting.edits import Edit, before, instead, without
from pgtla.hunting.episode import Step
from pgtla.hunting.single import act
from pgtla.hunting.subscribed.moves import SUBSCRIBER, sql
from pgtla.scenarios import NotReached, Run, option, scenario
from pgtla.systems.failover.hunt.moves import SYNC, subscribe
from pgtla.systems.failover.hunt.stage import PRIMARY, STANDBY
from pgtla.systems.failover.rig import GROUPS

_Stricter = Annotated[bool, option("Sync again unless the slots agree on two_phase.")]
_ONE_MORE_ROUND = before("promote", SYNC)


def _rounds(run: Run, stricter: bool, *, two_phase: bool) -> list[Edit]:
    stale = f"pg_replication_slots WHERE two_phase <> {two_phase}"
    again = f"SELECT pg_sync_replication_slots() FROM {stale}"
    return [_ONE_MORE_ROUND] * run.control + [before("promote", sql(STANDBY, again))] * stricter


def _fail_over(run: Run, name: str, *edits: Edit) -> None:
    if "promotion" not in act(run, "failover", f"failover-{name}", *edits).traits:
        raise NotReached("the standby did not pass the test of readiness.")


@scenario("failover-table-copy", groups=GROUPS, control="the standby keeps up.")
def table_copy(
    run: Run,
    *,
    resubscribe: Annotated[bool, option("Copy by a new subscription, not by REFRESH.")] = False,
) -> None:
    """A table is copied while the standby lags. The subscriber gets rows that the new primary
    lacks, and then misses some that it has."""
    anew = instead("REFRESH", sql(SUBSCRIBER, "DROP SUBSCRIPTION sub"), subscribe())
    # Without that round, a new subscription would meet failover-same-name.
    keeps_up = [without("stop"), _ONE_MORE_ROUND]
    _fail_over(run, "table-copy", *keeps_up * run.control, *[anew] * resubscribe)


@scenario("failover-same-name", groups=GROUPS, control="the slots are synced once more.")
def same_name(run: Run) -> None:
    """A subscription is dropped and created again between two rounds of slot synchronisation.
    After a failover it has the old slot, and applies again what it has copied."""
    _fail_over(run, "same-name", *[_ONE_MORE_ROUND] * run.control)


@scenario("failover-early-persist", groups=GROUPS, control="T1 begins after the slot has moved.")
def early_persist(run: Run) -> None:
    """A slot is first synced with restart_lsn inside a transaction. Version 19 calls it ready with
    no consistent snapshot, and that transaction is lost."""
    act(run, "failover", "failover-early-persist", *[without("xact_id")] * run.control)


@scenario("failover-two-phase-lag", groups=GROUPS, control="the slots are synced once more.")
def two_phase_lag(run: Run, *, stricter: _Stricter = False) -> None:
    """The standby is promoted before its slot has heard of two_phase. A transaction that the
    subscriber has prepared comes again as a plain one."""
    _fail_over(run, "two-phase-lag", *_rounds(run, stricter, two_phase=True))


@scenario("failover-two-phase-off", control="the slots are synced once more.")
def two_phase_off(run: Run, *, stricter: _Stricter = False) -> None:
    """two_phase is switched off, and the standby is promoted before its slot has heard of that.
    The subscriber is sent a COMMIT PREPARED, and never had the PREPARE."""
    if run.postgres.major < 18:
        raise NotReached("two_phase can be switched off from version 18.", "Use --pg 18 or later.")
    _fail_over(run, "two-phase-off", *_rounds(run, stricter, two_phase=False))


@scenario("failover-two-phase-at", groups=GROUPS, control="T1 commits before the failover.")
def two_phase_at(run: Run) -> None:
    """A transaction is prepared before two_phase is on, and commits after a failover. Version 17
    sends its COMMIT PREPARED and no PREPARE."""
    sooner = without("COMMIT PREPARED"), before("promote", sql(PRIMARY, "COMMIT PREPARED '1'"))
    _fail_over(run, "two-phase-at", *sooner * run.control)


@scenario("failover-prepare-again", groups=GROUPS, control="apply is not terminated.")
def prepare_again(run: Run) -> None:
    """A PREPARE from before two_phase was on is sent with its COMMIT PREPARED. Apply restarts
    between the two, is sent both again, and stops."""
    act(run, "failover", "failover-prepare-again", *[without("restart-apply")] * run.control)


@scenario("failover-sync-error", groups=GROUPS, control="the primary restarts cleanly.")
def sync_error(run: Run) -> None:
    """A crash takes one slot back behind its synced copy. While that slot's client is away, every
    round fails, and no later slot is synced."""
    clean = instead("crash", Step(on=PRIMARY, do="restart"))
    act(run, "failover", "failover-sync-error", *[clean] * run.control)
