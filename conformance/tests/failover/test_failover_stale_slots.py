"""What real releases do when a synced slot is left as it was."""

import pytest

pytestmark = pytest.mark.soak


@pytest.mark.parametrize(
    ("name", "guard"), [("two-phase-off", "PreparedHere"), ("copied-again", "NotYetApplied")]
)
def test_the_contract_rejects_it_and_accepts_its_control(play, name, guard):
    outcome = play(f"failover-{name}", pg="18")
    assert (outcome.verdict, outcome.traces[0].guard) == ("rejected", guard)
    assert outcome.control.verdict == "accepted"


@pytest.mark.parametrize(
    ("name", "options"), [("copy-retried", {}), ("two-phase-off", {"stricter": True})]
)
def test_what_does_no_harm(play, name, options):
    assert play(f"failover-{name}", pg="18", control=False, **options).verdict == "accepted"


def test_a_release_that_cannot_switch_logical_wal_gets_no_verdict(play):
    outcome = play("failover-wal-level", pg="18", control=False)
    assert outcome.verdict == "unknown"
    assert "from version 19" in outcome.reason
