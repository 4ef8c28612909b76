"""The hunts of table sync and failover: what they do not judge, and how they label."""

import json

import pytest

from pgtla.hunting import game
from pgtla.hunting.episode import Episode, Step
from pgtla.hunting.findings import label
from pgtla.hunting.judgement import Violation
from pgtla.hunting.subscribed.moves import REFRESH, SUBSCRIBER, sql, subscribe

ONE, TWO = (sql("publisher", f"INSERT INTO t VALUES ({row})") for row in (1, 2))
DROP, ADD = (sql("publisher", f"ALTER PUBLICATION pub {how} TABLE t") for how in ("DROP", "ADD"))


def tablesync(*steps):
    setup = {
        "all": ("CREATE TABLE t (id int)",),
        "publisher": ("CREATE PUBLICATION pub FOR TABLE t",),
    }
    return Episode(system="tablesync", setup=setup, step=steps)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ((subscribe(), DROP, ONE, ADD, TWO), "no REFRESH between"),
        ((subscribe(), ONE, DROP, TWO), "no longer published"),
        ((subscribe(), ONE, DROP, REFRESH, ADD, REFRESH), "has not been emptied"),
        ((subscribe(), ONE, sql(SUBSCRIBER, "TRUNCATE t")), "emptied while it is subscribed"),
        ((ONE, subscribe("copy_data = false"), TWO), "may not be copied"),
        ((ONE, ONE), "a row twice"),
        ((ONE,), "no table that is subscribed has a row"),
        ((subscribe(), ONE, sql(SUBSCRIBER, "DELETE FROM t")), "cannot be judged"),
        ((subscribe("origin = none"), ONE), "cannot be judged"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_difference_by_design_is_no_alarm_and_no_pass(steps, words, played):
    judgement = played(tablesync(*steps))
    assert (judgement.violation, judgement.tap) == (None, None)
    assert words in judgement.doubt.cause


def test_a_crash_that_undoes_datasync_costs_one_attempt(played):
    hold = sql(SUBSCRIBER, "SELECT pg_advisory_lock(1)", session="x")
    freeze, crash = (Step(on=SUBSCRIBER, do=each) for each in ("freeze", "crash"))
    judgement = played(tablesync(ONE, hold, freeze, subscribe(), crash))
    assert (judgement.violation, judgement.doubt) == (None, None)
    assert judgement.files["subscriber.log"].count("could not create replication slot") == 1


def test_a_hunt_labels_another_systems_finding_only_by_the_marks_that_are_for_it():
    lost = Violation("lost", "")
    assert (
        label("tablesync", frozenset({"restart", "crash"}), lost, "18.6") == "apply-restart-crash"
    )
    assert label("apply", frozenset({"restart", "crash"}), lost, "18.6") is None
    assert label("tablesync", frozenset({"restart-then-crash"}), lost, "18.6") is None


def test_only_a_race_labels_a_failure_that_never_came_again():
    def unrepeated(*traits):
        return label("tablesync", frozenset(traits), Violation("lost", ""), "18.6", is_bare=False)

    assert unrepeated("restart", "restart-in-syncwait") == "tablesync-early-target"
    assert unrepeated("restart", "restart-in-catch-up") is None


def test_failover_is_refused_on_a_build_that_lacks_it(pgtla, tmp_path):
    done = pgtla("hunt", "failover", "--pg", "16.4", "--out", tmp_path)
    assert (done.returncode, done.stdout, [*tmp_path.iterdir()]) == (2, "", [])
    assert "needs PostgreSQL 17 or later" in done.stderr


@pytest.mark.soak
def test_a_plain_hunt_of_such_a_build_goes_on_without_it(pgtla, tmp_path):
    episodes = str(len(game.games()) - 1)
    options = ("--episodes", episodes, "--seed", "1", "--jobs", "1", "--allow-known", "--json")
    done = pgtla("hunt", "--pg", "16.4", *options, "--out", tmp_path)
    assert "leaves out failover" in done.stderr
    summary = json.loads(done.stdout.splitlines()[-1])
    assert (summary["episodes"], summary["unjudged_systems"]) == (int(episodes), [])
