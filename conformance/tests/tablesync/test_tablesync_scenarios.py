"""Each finding of table sync, on real servers."""

import pytest

soak = pytest.mark.soak


@pytest.mark.parametrize(
    ("name", "guard"),
    [
        ("tablesync-apply-restart", "NothingMissing"),
        pytest.param("tablesync-restart-crash", "IsNext", marks=soak),
        pytest.param("tablesync-slot-gone", "IsReady", marks=soak),
        pytest.param("tablesync-publisher-crash", "NotYetThere", marks=soak),
        pytest.param("tablesync-cached-ready", "IsNext", marks=soak),
        pytest.param("tablesync-stale-list", "NothingMissing", marks=soak),
    ],
)
def test_the_contract_rejects_it_and_accepts_its_control(play, name, guard):
    outcome = play(name)
    (trace,) = outcome.traces
    assert (trace.verdict, trace.guard) == ("rejected", guard), trace.describe()
    assert [each.name for each in outcome.checks if not each.passed] == ["same rows"]
    assert outcome.control.verdict == "accepted"


@soak
def test_an_early_ready_leaves_the_slot_and_the_right_rows(play):
    outcome = play("tablesync-early-ready")
    assert [each.verdict for each in outcome.traces] == ["accepted"]
    assert [each.name for each in outcome.checks if not each.passed] == ["NothingLeftBehind"]
    assert outcome.control.verdict == "accepted"


@soak
def test_an_early_target_is_rejected_exactly_if_rows_are_missing(play):
    """The race cannot be forced. A recorded trace has it."""
    outcome = play("tablesync-early-target")
    same = next(each.passed for each in outcome.checks if each.name == "same rows")
    assert outcome.traces[0].guard == (None if same else "NothingMissing")
    assert outcome.control.verdict == "accepted"


@soak
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tablesync-rewrite", {}),
        ("tablesync-failed-drop", {}),
        ("tablesync-failed-drop", {"worker": "apply"}),
    ],
)
def test_a_command_that_meets_the_sync_gives_wrong_rows(play, name, options):
    outcome = play(name, **options)
    assert [each.name for each in outcome.checks if not each.passed] == ["same rows"]
    assert outcome.control.verdict == "accepted"


@soak
def test_a_dead_workers_drop_leaves_the_table_stuck(play):
    outcome = play("tablesync-orphaned-drop")
    assert [each.name for each in outcome.checks if not each.passed] == ["Progress"]
    assert outcome.control.verdict == "accepted"
