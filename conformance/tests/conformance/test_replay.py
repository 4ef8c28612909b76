"""`pgtla replay` on each system: counterexamples, random behaviours, and what goes wrong."""

import json
import re

import pytest

from pgtla.systems.apply.replay.driver import ApplyDriver

REPEATED = "expected a new value"
DUPLICATE_ID = "nextval returns 2, which is the id of a committed row"

DAMAGE = {
    "apply-local-session-deadlock": "ERROR: deadlock detected",
    "apply-polling-hides-deadlock": "3 processes wait for one another",
    "sequence-rollback": REPEATED,
    "sequence-open-transaction": REPEATED,
    "sequence-failover": REPEATED,
    "sequence-checkpoint-race": DUPLICATE_ID,
    "sequence-page-lsn-checkpoint-race": DUPLICATE_ID,
    "sequence-template-copy": DUPLICATE_ID,
    "sequence-log-all-cached-block": REPEATED,
    "sequence-unlogged": "nextval returns 1, which is the id of a committed row",
    "sequence-asynchronous-commit": REPEATED,
    "decoding-lost-row": "it is lost",
    "decoding-leaked-row": "it has leaked",
    "decoding-restart": "it is lost",
    "decoding-growth": "invalidations of 3 statements, where others have run 2",
    "decoding-published-at-write": "Row 1 is never sent, though its table was published",
}

SIMULATED = {
    "apply-safe-error": {"WorkerFails", "Exit", "Start", "Await", "Flush", "Feedback"},
    "apply-safe-restart-crash": {"Restart", "Crash", "Start", "Commit"},
    "apply-safe-schema": {"ReadRelation", "ForwardRelation", "LearnRelation"},
    "sequence-safe-standby-checkpoint": {"Failover", "FinishCheckpoint", "Return"},
    "decoding-own-two-tables": {"Insert", "Commit", "Rollback", "NewCall", "SendRow"},
}


@pytest.mark.parametrize("model", DAMAGE)
def test_a_counterexample_does_its_damage(replayed, model):
    (result,) = replayed(model)
    assert result.verdict == "reproduced", result.reason
    assert DAMAGE[model] in " ".join(result.damage)


@pytest.mark.parametrize("model", SIMULATED)
def test_the_servers_follow_random_behaviours(replayed, model):
    results = replayed(model, simulate=4, seed=1)
    assert [(each.behaviour, each.verdict, each.reason) for each in results] == [
        (number, "followed", None) for number in range(1, 5)
    ]
    assert all(each.traces for each in results)
    assert {action for each in results for action in each.actions} >= SIMULATED[model]


def test_a_local_index_that_is_not_heeded_deadlocks_and_safe_rejects_that(replayed):
    (result,) = replayed("apply-local-index-unknown")
    assert result.damage == ("The subscriber's log has ERROR: deadlock detected",)
    assert [trace.verdict for trace in result.traces] == ["accepted"]
    assert (result.under_safe.verdict, result.under_safe.guard) == ("rejected", "WaitsAsLogged")


@pytest.mark.soak
def test_to_stop_at_a_local_index_as_serial_apply_does_is_no_damage(replayed):
    heeded = ["know_local_indexes=on"]
    results = replayed("apply-local-index-unknown", settings=heeded, simulate=4, seed=1)
    assert {each.verdict for each in results} == {"followed"}
    assert "Error" in {action for each in results for action in each.actions}


def test_a_release_without_the_bug_diverges(replayed):
    (result,) = replayed("decoding-lost-row", version="18")
    assert result.verdict == "diverged"
    assert "the servers show delivered = [4], where the model has []" in result.reason
    assert result.damage == ()


@pytest.mark.parametrize(
    ("model", "guard", "step", "words"),
    [
        ("apply-g1-insert-then-update", "track_inserts", 2, "entries = 1, where the model has 0"),
        ("apply-g4-commits-reversed", "commit_order", 9, "the next step of process 2 is await"),
    ],
)
def test_an_applier_that_has_the_guard_diverges(replayed, monkeypatch, model, guard, step, words):
    switches = ApplyDriver._switches
    monkeypatch.setattr(ApplyDriver, "_switches", lambda self: {**switches(self), guard: True})
    (result,) = replayed(model)
    assert (result.verdict, result.step, result.damage) == ("diverged", step, ())
    assert words in result.reason


def test_a_step_that_cannot_be_forced_is_reported_as_that(replayed):
    (result,) = replayed("apply-g8-child-before-parent")
    assert (result.verdict, result.steps, result.step) == ("unknown", 1, 2)
    assert re.match(r"Step 2 cannot be forced \(leader passes .*foreign keys", result.reason)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("apply-g1-insert-then-updat", {}, "no system or model named"),
        ("apply", {}, "apply is a system"),
        ("apply-serial-restart-crash", {}, "has no counterexample"),
        ("apply-g20-overtakes-prepare", {}, "finish_prepared_waits=off"),
        ("sequence-bug-6748", {}, "No real server has the guards"),
        ("decoding-not-queued", {}, "No real server has the guards"),
        ("sequence-rollback", {"settings": ["look_ahead=2"]}, "look_ahead is 32"),
        ("sequence-rollback", {"settings": ["look=2"]}, "no switch named"),
    ],
)
def test_what_cannot_be_replayed_has_no_verdict(replayed, model, options, words):
    (result,) = replayed(model, **options)
    assert result.verdict == "unknown"
    assert words in result.reason
    assert result.next_step


def test_the_command_tells_the_steps_and_the_damage(pgtla, tmp_path):
    done = pgtla("replay", "apply-g21-abort-moves-origin", "--out", tmp_path)
    assert (done.returncode, done.stderr) == (1, "")
    assert re.search(r"6\. worker 1 +fails, aborts T1", done.stdout)
    assert "the subscriber has (1) where the publisher has no row" in done.stdout
    assert "AbortMayMoveOrigin" in done.stdout
    assert "apply-g21-abort-moves-origin: reproduced" in done.stdout
    (folder,) = tmp_path.iterdir()
    assert {"apply.jsonl", "subscriber.log"} <= {path.name for path in folder.iterdir()}


def test_the_command_gives_a_result_for_each_model_and_the_highest_status(pgtla, tmp_path):
    done = pgtla("replay", "nonesuch", "apply-two-workers-at-once", "--json", "--out", tmp_path)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [each["verdict"] for each in results] == ["unknown", "followed"]
    assert done.returncode == 2
    assert done.stderr.startswith("error: There is no system or model named 'nonesuch'.")
