"""The steps of table sync: how much an acceptance means, and what gets no verdict."""

import json
from collections import Counter

import pytest

from pgtla import catalogue, resources
from pgtla.traces import choice

RECORDED = resources.root() / "traces/tablesync/recorded"
BUGS = ["apply-restart", "early-ready", "restart-crash", "slot-gone", "cached-ready", "stale-list"]

# The events that the hand-over cannot do without, and those whose position the spec predicts.
STEPS = {
    *("launch", "begin_copy", "create_slot", "finish_copy", "resume", "hand_over", "wait_over"),
    *("reach_target", "update_row", "drop_slot", "commit_syncdone", "begin_ready", "commit_ready"),
}
PREDICTED = {"start", "resume", "hand_over", "reach_target", "commit_syncdone", "commit_ready"}


def events_of(name):
    lines = (RECORDED / f"steps-pg18-{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def moved(lsn, by):
    high, low = (int(half, 16) for half in lsn.split("/"))
    return "{:X}/{:X}".format(*divmod((high << 32) + low + by, 1 << 32))


def with_positions_moved(events, by):
    def one(lsn):
        return lsn if lsn == "0/0" else moved(lsn, by)

    for event in events:
        own = {key: one(event[key]) for key in ("lsn", "start") if key in event}
        yield event | own | {"done_at": [*map(one, event.get("done_at", []))]}


def damaged(events):
    for at, event in enumerate(events):
        before, after = events[:at], events[at + 1 :]
        if event["event"] in STEPS:
            yield "dropped", event, [*before, *after]
            yield "repeated", event, [*before, event, event, *after]
        if event["event"] in PREDICTED:
            yield "moved", event, [*before, event | {"lsn": moved(event["lsn"], 8)}, *after]
        if event["event"] in ("receive", "sync_receive"):
            swap = {"applied": event.get("skipped", []), "skipped": event.get("applied", [])}
            yield "inverted", event, [*before, event | swap, *after]
            yield "repeated", event, [*before, event, event, *after]


def test_every_damage_to_a_hand_over_is_rejected(judge):
    events = [*events_of("apply-restart"), "end"]
    assert judge(events).verdict == "accepted"
    trials = list(damaged(events[:-1]))
    assert Counter(kind for kind, _, _ in trials).keys() == {
        *("dropped", "repeated", "moved", "inverted")
    }
    verdicts = [(kind, event, judge([*each, "end"]).verdict) for kind, event, each in trials]
    assert [each for each in verdicts if each[-1] != "rejected"] == []


def test_a_table_that_is_stuck_is_rejected_at_the_end(judge):
    result = judge([*events_of("slot-gone"), "end"])
    assert (result.guard, result.expected) == ("IsDoneWith", "table 16389 is FINISHEDCOPY")


def test_positions_may_be_anywhere_in_the_wal(judge):
    """These cross from one 4 GB to the next."""
    by = (7 << 32) - 0x171DA40
    events = list(with_positions_moved(events_of("apply-restart"), by))
    assert judge(events).verdict == "accepted"
    at = next(at for at, each in enumerate(events) if each["event"] == "hand_over")
    target = events[at]["lsn"]
    events[at]["lsn"] = moved(target, 8)
    assert target in judge(events).expected


def test_feedback_for_an_unflushed_commit_is_rejected(judge):
    start = ["subscribe", "add_ready_table table=1", "start lsn=0/0"]
    commit = "receive start=0/10 lsn=0/20 applied=[1] wal=0/500"
    for flushed, guard in (("0/4F8", "CoveredAreFlushed"), ("0/500", None)):
        events = [*start, commit, f"flush wal={flushed}", "feedback lsn=0/20"]
        assert judge(events, spec="tablesync").guard == guard


@pytest.mark.parametrize(("origin", "verdict"), [("0/20", "accepted"), ("0/40", "rejected")])
def test_a_crash_keeps_just_what_was_flushed(judge, origin, verdict):
    events = [
        *("subscribe", "add_ready_table table=1", "start lsn=0/0"),
        "receive start=0/10 lsn=0/20 applied=[1] wal=0/500",
        "receive start=0/30 lsn=0/40 applied=[1] wal=0/600",
        *("flush wal=0/580", "crash", f"start lsn={origin}"),
    ]
    assert judge(events, spec="tablesync").verdict == verdict


def test_an_overwritten_row_may_be_seen_only_until_the_new_one_is_visible(judge):
    start = ["subscribe", "start lsn=0/0", "add_table table=1"]
    racing, late = ["look", "visible table=1"], ["visible table=1", "look"]
    assert judge([*start, *racing, "read_list"], spec="tablesync").verdict == "accepted"
    assert judge([*start, *late, "read_list"], spec="tablesync").guard == "ListsWhatItSaw"


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        (["start lsn=0/0"], "must go back to CREATE SUBSCRIPTION"),
        (["subscribe", "start lsn=0/0", "advance lsn=1/0", "advance lsn=2/0"], "within 1 GB"),
        (["subscribe", *(f"add_table table={n}" for n in range(101))], "at most 100 tables"),
        (
            ["subscribe", "start lsn=0/0", "receive start=0/1 lsn=0/2 applied=[1] skipped=[1]"],
            "part of this transaction was applied",
        ),
    ],
)
def test_what_is_out_of_reach_gets_no_verdict(judge, events, cause):
    result = judge(events, spec="tablesync")
    assert (result.verdict, result.line) == ("unknown", len(events))
    assert cause in result.reason


def test_a_folder_counts_copied_tables_and_its_other_levels_pass_over_them(
    pgtla_validator, tmp_path
):
    def line(event, spec, subscription):
        return f"LOG:  pgtla: {json.dumps({**event, 'spec': spec, 'subscription': subscription})}\n"

    log = [line(event, "tablesync", 1) for event in events_of("apply-restart")[1:]]
    log.append(line({"event": "subscribe"}, "tablesync", 2))
    (tmp_path / "subscriber.log").write_text("".join(log))
    copied, idle = pgtla_validator.validate_folder(tmp_path, spec="tablesync")
    assert copied.describe().endswith("2 copied tables)")
    assert (idle.idle, idle.reason) == (True, "There is no copied table to judge.")
    (usual,) = pgtla_validator.validate_folder(tmp_path)
    assert "has an event of apply-contract" in usual.reason


def test_what_the_format_honours_is_a_switch_that_it_does_not_fix():
    form, switches = choice.named("tablesync"), catalogue.load("tablesync").switches
    assert {switches[each].constant for each in form.honours}.isdisjoint(form.constants)


@pytest.mark.soak
def test_the_recorded_traces_take_all_but_three_actions(pgtla_validator):
    paths = [RECORDED / f"steps-pg18-{name}.jsonl" for name in ("021", "load", *BUGS)]
    covered = [pgtla_validator.validate(each, coverage=True).coverage.actions for each in paths]
    lacking = {name for name in covered[0] if not any(each[name] for each in covered)}
    assert lacking == {"FindRowGone", "FindNothingToDo", "FindSlotTaken"}
