"""What `pgtla run` shows of failover slots on real releases."""

import pytest

soak = pytest.mark.soak


def test_a_copy_gets_ahead_of_the_standby(play):
    outcome = play("failover-table-copy", control=False)
    assert (outcome.verdict, outcome.traces[0].guard) == ("rejected", "SubscriberNotAhead")


@soak
@pytest.mark.parametrize(
    ("name", "pg", "options", "guard"),
    [
        ("table-copy", "18", {}, "SubscriberNotAhead"),
        ("table-copy", "18", {"resubscribe": True}, "SubscriberNotAhead"),
        ("same-name", "18", {}, "NotYetApplied"),
        ("two-phase-lag", "18", {}, "NotPreparedHere"),
        ("two-phase-at", "17.10", {}, "PreparedHere"),
        ("prepare-again", "18", {}, "NotPreparedHere"),
        ("decoding-restart", "18", {}, "NothingOwed"),
    ],
)
def test_the_contract_rejects_a_finding_and_accepts_its_control(play, name, pg, options, guard):
    outcome = play(f"failover-{name}", pg=pg, **options)
    assert (outcome.verdict, outcome.traces[0].guard) == ("rejected", guard)
    assert outcome.control.verdict == "accepted"


@soak
def test_a_crash_stops_the_syncing_of_another_slot(play):
    outcome = play("failover-sync-error")
    assert [each.name for each in outcome.checks if not each.passed] == ["SyncNeverFails"]
    assert outcome.control.verdict == "accepted"


@soak
@pytest.mark.parametrize(
    ("name", "options"),
    [("two-phase-at", {}), ("early-persist", {}), ("two-phase-lag", {"stricter": True})],
)
def test_what_18_gets_right(play, name, options):
    assert play(f"failover-{name}", control=False, **options).verdict == "accepted"
