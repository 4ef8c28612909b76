"""The hunts of table sync and failover: what they do not judge, and how they label."""

import json

import pytest
from msgspec.structs import replace

from pgtla.errors import PgtlaError
from pgtla.hunting import files, game, single
from pgtla.hunting.episode import Episode, Flaw, Step
from pgtla.hunting.findings import label
from pgtla.hunting.hunter import Hunt, Plan
from pgtla.hunting.judgement import Judgement, Violation
from pgtla.hunting.subscribed import statements
from pgtla.hunting.subscribed.moves import REFRESH, SUBSCRIBER, alter, sql, subscribe
from pgtla.servers.postgres import find
from pgtla.systems.failover.hunt.stage import FailoverStage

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
        ((sql("publisher", "INSERT INTO t VALUES (NULL)"),), "t has a NULL"),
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


@pytest.mark.parametrize(
    ("on", "statement", "words"),
    [
        ("subscriber", "ALTER SUBSCRIPTION mysub ENABLE", "must be named sub"),
        ("subscriber", subscribe("slot_name = 's'").sql[0], "slot_name may choose"),
        ("primary", "CREATE PUBLICATION mine FOR TABLE t", "must be named pub"),
        ("primary", "CREATE PUBLICATION pub FOR TABLE t WHERE (id > 1)", "no row filter"),
        ("primary", "update t set id = 2", "only the publisher's INSERT"),
        ("primary", "ALTER SYSTEM SET synchronized_standby_slots = ''", "promises nothing"),
        ("standby", "VACUUM", "The standby may run:\n  SELECT"),
    ],
)
def test_a_refused_statement_is_told_why(on, statement, words):
    with pytest.raises(Flaw) as refusal:
        statements.require_allowed((), statement, on, "primary")
    assert words in str(refusal.value)


def test_all_tables_may_be_published_and_int_has_other_spellings(played):
    setup = {
        "all": ("create table T(id INTEGER);", "CREATE TABLE u ( id int4 )"),
        "publisher": ("CREATE PUBLICATION pub FOR ALL TABLES",),
    }
    judgement = played(replace(tablesync(ONE, subscribe(), TWO), setup=setup))
    assert (judgement.violation, judgement.doubt) == (None, None)
    assert '"apply","table":"t","xid":2' in judgement.files["tablesync-contract.jsonl"]


def test_the_publisher_of_a_failover_is_called_primary(tmp_path):
    path = tmp_path / "episode.toml"
    path.write_text(files.dumps(replace(tablesync(ONE), system="failover")))
    with pytest.raises(PgtlaError, match="The nearest is 'primary'"):
        files.read(path)


def failover(*steps):
    """A word is something to do to the standby, and a number is a row."""
    setup = {"all": tablesync().setup["all"], "primary": tablesync().setup["publisher"]}
    made = (
        sql("primary", f"INSERT INTO t VALUES ({each})")
        if isinstance(each, int)
        else Step(on="standby", do=each)
        if isinstance(each, str)
        else each
        for each in steps
    )
    return Episode(system="failover", setup=setup, step=(subscribe("failover"), *made))


def test_a_promotion_that_did_not_happen_is_no_pass(tmp_path, pgtla_validator):
    path = tmp_path / "episode.toml"
    path.write_text(files.dumps(failover(alter("DISABLE"), 1, "sync", "promote")))
    outcome = single.play(files.read(path), find("18.6"), tmp_path, pgtla_validator)
    assert outcome.verdict == "unknown"
    assert 'could not synchronize replication slot "sub"' in outcome.reason
    assert "make-ready" in outcome.next_step


def test_an_episode_may_expect_a_refusal_and_may_make_the_standby_ready(played):
    judgement = played(failover(1, "promote-if-ready"))
    assert (judgement.violation, judgement.doubt, judgement.shortfall) == (None, None, None)

    again = sql(SUBSCRIBER, "DROP SUBSCRIPTION sub", "TRUNCATE t"), subscribe("failover")
    judgement = played(failover(1, "make-ready", "stop", 2, *again, "promote"))
    assert judgement.violation.kind == "wrong-rows"
    traits = frozenset(judgement.traits)
    assert label("failover", traits, judgement.violation, "18.6") == "failover-table-copy"


@pytest.mark.parametrize(("short", "verdict"), [(3, "unrefuted"), (4, "unknown")])
def test_a_hunt_counts_the_episodes_that_got_no_promotion(short, verdict, monkeypatch, tmp_path):
    judgements = [Judgement(shortfall=PgtlaError("", "") if n < short else None) for n in range(4)]
    monkeypatch.setattr(FailoverStage, "play", lambda *_: judgements.pop())
    hunt = Hunt(Plan([game.named("failover")], find("18.6"), tmp_path, 600, episodes=4), print)
    hunt.run()
    summary = hunt.summary()
    assert (summary.verdict, summary.fell_short, summary.unjudged) == (verdict, short, 0)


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
