"""The judge on real servers: it sees each known finding, and passes what is innocent."""

import pytest
from msgspec.structs import replace

from pgtla.catalogue import findings
from pgtla.hunting import files, game
from pgtla.hunting.episode import Flaw, Step
from pgtla.hunting.findings import label
from pgtla.hunting.judgement import Violation
from pgtla.hunting.search import Search
from pgtla.systems.apply.hunt.episode import ApplyEpisode, Subscription
from tests.hunting.shipped import PATHS, UNFORCED, UNPACKAGED, shipped, without_step

VERSIONS = {
    "apply-caught-error": "17.4",
    "apply-failed-commit": "16.4",
    "apply-failed-streamed-commit": "18.1",
    "apply-disable-on-error": "15.18",
    "decoding-lost-row": "17.4",
    "decoding-leaked-row": "17.4",
    "failover-two-phase-at": "17.10",
}
SLOW = ("tablesync", "failover", "apply-failed-streamed-commit")  # the last needs one more release
SHOWN = [
    pytest.param(name, marks=[pytest.mark.soak] * name.startswith(SLOW))
    for name in PATHS
    if name not in {*UNPACKAGED, *UNFORCED, "failover-early-persist"}  # which came in 19
]


@pytest.mark.parametrize("name", SHOWN)
def test_a_known_finding_is_seen_and_labelled(name, played):
    episode = shipped(name)
    judgement = played(episode, version := VERSIONS.get(name, "18.6"))
    assert judgement.violation, judgement.doubt
    traits = game.named(episode.system).traits(episode) | judgement.traits
    assert label(episode.system, traits, judgement.violation, version) == name
    assert judgement.tap


@pytest.mark.parametrize("name", ["apply-caught-error", "apply-failed-commit", *sorted(UNPACKAGED)])
def test_a_release_without_the_bug_passes(name, played):
    judgement = played(shipped(name))
    assert (judgement.violation, judgement.doubt) == (None, None)


def test_a_bug_that_was_fixed_has_no_label_if_it_returns():
    lost = Violation("lost", "")
    assert label("apply", frozenset({"deferred"}), lost, "16.4") == "apply-failed-commit"
    assert label("apply", frozenset({"deferred"}), lost, "16.14") is None
    in_worker = frozenset({"deferred", "parallel", "large"})
    assert label("apply", in_worker, lost, "17.7") == "apply-failed-streamed-commit"
    assert label("apply", in_worker, lost, "17.10") is None


@pytest.mark.parametrize(
    ("name", "traits", "kind", "detail"),
    [
        ("apply-exclusion", "parallel exclusion hold", "false-error", "deadlock detected"),
        ("apply-equal-keys", "parallel numeric-key large crash", "false-error", "deadlock"),
        ("apply-missing-old-row", "foreign-key truncate", "crash", "on the subscriber, signal 11"),
        ("apply-empty-feedback", "parallel mirror-row hold crash", "lost", ""),
    ],
)
def test_other_forms_of_a_patch_s_findings_are_labelled(name, traits, kind, detail):
    seen = frozenset(traits.split()), Violation(kind, detail), "20devel", b"ParallelApplyDSA"
    assert label("apply", *seen) == name


def test_a_bug_like_one_in_a_patch_has_no_label_in_a_build_without_it():
    seen = "apply", frozenset({"parallel", "large", "crash"}), Violation("lost", ""), "20devel"
    assert label(*seen, b"\0ParallelApplyDSA\0") == "apply-empty-feedback"
    assert label(*seen, b"\0ParallelQueryDSA\0") is None
    in_patch = [each for each in findings.load("apply").values() if each.versions[:5] == "patch"]
    assert all(each.signature for each in in_patch if each.marks)


@pytest.mark.parametrize("system", game.games())
def test_each_finding_in_stock_has_a_test_unless_it_needs_a_debugger(system):
    folder = PATHS["apply-restart-crash"].parents[2] / system / "episodes"
    in_stock = {k for k, each in findings.load(system).items() if each.versions[0].isdigit()}
    tests = {each.stem for each in folder.iterdir()}
    assert in_stock - {"sequence-checkpoint-race"} == tests - UNPACKAGED


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("apply-restart-crash", 1),
        ("apply-rolled-back-insert", 0),
        ("apply-prepared-trigger-row", 1),
        ("sequence-rollback-crash", 0),
        ("decoding-restart", 5),
    ],
)
def test_with_a_step_less_it_passes(name, step, played):
    judgement = played(without_step(shipped(name), step))
    assert (judgement.violation, judgement.doubt) == (None, None)


def apply(*steps, local=(), **options):
    """A step is its statements, on the publisher unless they begin with S."""
    return ApplyEpisode(
        system="apply",
        setup={"all": ("CREATE TABLE t (k int PRIMARY KEY, u int)",), "subscriber": local},
        subscription={"sub": Subscription(tables=("t",), options=options)},
        step=tuple(
            Step(
                on="subscriber" if each.startswith("S ") else "publisher",
                sql=tuple(each.removeprefix("S ").split("; ")),
            )
            for each in steps
        ),
    )


UNIQUE = ("CREATE UNIQUE INDEX ON t (u)",)
ONE, TWO = "INSERT INTO t VALUES (1, 1)", "INSERT INTO t VALUES (2, 1)"
DOUBLING = (
    "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql"
    " AS 'BEGIN NEW.u = 2 * NEW.u; RETURN CASE WHEN NEW.k = 1 THEN NEW END; END'",
    "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
    "ALTER TABLE t ENABLE REPLICA TRIGGER f",
)


@pytest.mark.parametrize(
    "episode",
    [
        apply(ONE, TWO, "DELETE FROM t", local=UNIQUE),
        apply(ONE, TWO, local=UNIQUE, disable_on_error=True),
        apply(ONE, TWO, "UPDATE t SET u = 5 WHERE k = 2", local=DOUBLING),
        apply("S ALTER SUBSCRIPTION sub DISABLE", ONE),
    ],
    ids=["stops as it should", "disables itself", "changes and drops rows", "is disabled"],
)
def test_a_subscriber_need_not_end_like_its_publisher(episode, played):
    judgement = played(episode)
    assert (judgement.violation, judgement.doubt) == (None, None)


@pytest.mark.parametrize(
    ("episode", "words"),
    [
        (apply(ONE, "S DELETE FROM t", "UPDATE t SET u = 2"), "a session on the subscriber wrote"),
        (apply(ONE, local=("ALTER TABLE t ADD at float DEFAULT random()",)), "not repeatable"),
        (apply("SELECT 1"), "no transaction was published"),
        (
            apply(ONE, f"BEGIN; {TWO}; PREPARE TRANSACTION 'p'", local=UNIQUE, two_phase=True),
            "work that had yet to commit",
        ),
        (apply(ONE, "ALTER PUBLICATION sub DROP TABLE t"), "what is subscribed"),
        (apply(ONE, ONE), "duplicate key"),
        (apply(f"BEGIN; {ONE}"), "leaves a transaction open"),
        (apply(f"{ONE};{TWO}"), "several statements"),
        (replace(apply(ONE), settings={"publisher": {"work_mem": "much"}}), "work_mem"),
        (
            replace(
                shipped("sequence-rollback-crash"),
                settings={"primary": {"synchronous_commit": False}},
            ),
            "may rightly come again",
        ),
        (
            replace(shipped("decoding-restart"), step=(Step(on="publisher", sql=("TRUNCATE t",)),)),
            "cannot judge",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_judged_is_no_alarm_and_no_pass(episode, words, played):
    judgement = played(episode)
    assert judgement.violation is None
    assert words in judgement.doubt.cause
    assert judgement.tap is None


def test_a_stream_that_the_publisher_s_crash_leaves_open_is_no_hang(played):
    fill = "INSERT INTO t SELECT generate_series({}, {})".format
    episode = apply(fill(1, 2000), streaming="parallel")
    left_open = Step(on="publisher", session="a", sql=("BEGIN", fill(2001, 4000)))
    steps = (left_open, Step(on="publisher", do="crash"), *episode.step)
    settings = {"publisher": {"logical_decoding_work_mem": "64kB"}}
    judgement = played(replace(episode, step=steps, settings=settings), "17.4")
    assert (judgement.violation, judgement.doubt) == (None, None)


def on_insert(statement):
    return (
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql"
        f" AS 'BEGIN {statement}; RETURN NEW; END'",
        *DOUBLING[1:],
    )


def test_a_change_that_finds_no_row_when_it_is_prepared_is_not_lost(played):
    episode = apply(
        "BEGIN; UPDATE t SET u = 5 WHERE k = 9; PREPARE TRANSACTION 'p'",
        ONE,
        "COMMIT PREPARED 'p'",
        local=on_insert("IF NEW.k = 1 THEN INSERT INTO public.t VALUES (9); END IF"),
        two_phase=True,
    )
    setup = {**episode.setup, "publisher": ("INSERT INTO t VALUES (9)",)}
    judgement = played(replace(episode, setup=setup))
    assert judgement.violation is None
    assert "two_phase may account for" in judgement.doubt.cause


def test_a_hunt_gives_up_on_apply_that_spins_or_is_stuck_and_goes_on(played):
    spun = played(apply(ONE, local=on_insert("LOOP END LOOP")), hurried=True)
    assert spun.violation is None
    assert "may spin" in spun.doubt.cause

    more = [f"INSERT INTO t VALUES ({k})" for k in range(3, 20)]
    stuck = played(apply(ONE, TWO, *more, local=UNIQUE), hurried=True)
    assert (stuck.violation, stuck.doubt) == (None, None)
    assert more[-1] not in "".join(stuck.story)


@pytest.mark.parametrize("system", game.games())
def test_what_is_drawn_can_be_played(system, played):
    search = Search(game.named(system), 18, "1", ())
    for _ in range(3):
        _, episode = search.next(lambda _: True)
        assert not isinstance(played(episode).doubt, Flaw), files.dumps(episode)


@pytest.mark.parametrize(
    ("design", "seed", "kind"),
    [
        ("unordered", "apply-g4-commits-reversed", "reordered"),
        ("ordered", "apply-g7-unique-value", "false-error"),
        ("safe", "apply-g4-commits-reversed", None),
        ("safe", "apply-g7-unique-value", None),
        ("safe", "apply-g1-insert-then-update-streamed", None),
    ],
)
def test_a_seed_shows_the_lack_of_its_guard_in_our_applier(design, seed, kind, played):
    judgement = played(game.named("apply").under(design, ()).seeds(())[seed], "18")
    assert (judgement.violation and judgement.violation.kind, judgement.doubt) == (kind, None)


def test_seeds_are_left_out_with_their_features():
    seeds = game.named("apply").seeds
    assert "apply-g5-gap-lost" in seeds(()).keys() - seeds(["crash-subscriber"]).keys()
    assert "apply-g4-commits-reversed" in seeds(["crash-subscriber"])
    assert "apply-g6-old-key-prepared" in seeds(()).keys() - seeds(["prepare"]).keys()
    assert "apply-g6-old-key-prepared" not in game.named("apply").under("safe", ()).seeds(())
    assert seeds(["seeds"]) == seeds(["holds"]) == {}
