"""Shrinking, grouping, labelling and steering, with no servers, and bugs that we plant."""

import re
from pathlib import Path

import pytest

from pgtla.checking.shards import Shard
from pgtla.errors import PgtlaError, Status
from pgtla.hunting import files
from pgtla.hunting.hunter import Hunt, Plan
from pgtla.hunting.judgement import Judgement, Violation
from pgtla.hunting.search import Search
from pgtla.hunting.shrinking import Shrinker
from pgtla.hunting.stage import Stopped
from pgtla.systems.apply.hunt.game import ApplyGame
from pgtla.systems.apply.hunt.traits import of_episode
from pgtla.traces import Result


class Planted(ApplyGame):
    """It is its own stage. `judge` is given an episode's traits."""

    system = "apply"

    def __init__(self, judge):
        super().__init__()
        self.judge = judge
        self.played = []

    def seeds(self, without, major):
        return {}

    def stage(self, props):
        return self

    def play(self, episode, *, backtrace=False):
        self.played.append(of_episode(episode))
        return self.judge(self.played[-1]) or Judgement()


def fails(kind):
    return Judgement(Violation(kind, "planted"))


@pytest.fixture
def hunt(postgres, tmp_path):
    def hunt(game, episodes, **more):
        return Hunt(Plan([game], postgres, tmp_path, 1e9, episodes, **more), lambda _: None)

    return hunt


def test_shrinking_leaves_only_what_is_needed():
    def is_bad(episode):
        text = files.dumps(episode)
        return all(each in text for each in ("TRUNCATE t", '"cut"', "tally SET", "binary"))

    search = Search(ApplyGame(), 18, "1", ())
    large = next(each for _ in range(999) if is_bad(each := search.next(is_bad)[1]))
    shrinker = Shrinker(ApplyGame(), large, is_bad)
    shrinker.shed_traits()
    shrinker.shrink()
    small = shrinker.episode
    assert sorted(step.do or step.sql[0][:10] for step in small.step) == ["TRUNCATE t", "cut"]
    assert [each.options for each in small.subscription.values()] == [{"binary": True}]
    (function,) = (
        each for each in small.setup["subscriber"] if not each.startswith("CREATE TABLE")
    )
    assert len(function.splitlines()) == 3


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_bug_is_reported_once_and_then_avoided(hunt, jobs):
    def judge(traits):
        if "restart-then-crash" in traits:
            return fails("lost")
        return fails("hang") if {"truncate", "prepare"} <= traits else None

    hunting = hunt(Planted(judge), 150, jobs=jobs)
    hunting.run()
    found = {each.kind: each for each in hunting.findings}
    assert len(hunting.findings) == 2
    assert (found["lost"].known, found["lost"].steps) == ("apply-restart-crash", 2)
    assert (found["hang"].known, found["hang"].repeats, found["hang"].tries) == (None, 5, 5)
    summary = hunting.summary()
    assert (summary.verdict, summary.episodes, summary.unlabelled) == ("rejected", 150, 1)
    assert summary.status(allow_known=True) == Status.VIOLATED


def test_a_known_finding_can_be_allowed_and_is_steered_away_from(hunt):
    game = Planted(lambda traits: "restart-then-crash" in traits and fails("lost"))
    hunting = hunt(game, 200)
    hunting.run()
    assert hunting.findings[0].episodes < 100
    hunt(unsteered := Planted(lambda _: None), 200).run()
    few, many = (sum("restart-then-crash" in t for t in g.played[-100:]) for g in (game, unsteered))
    assert 2 * few < many
    assert any("crash" in each for each in game.played[-100:])
    assert hunting.summary().status(allow_known=True) == Status.OK
    assert hunting.summary().status(allow_known=False) == Status.VIOLATED


def test_a_bug_is_not_hidden_by_one_with_the_same_traits_and_another_symptom(hunt):
    def judge(traits):
        return "truncate" in traits and fails("hang" if "alter" in traits else "wrong-rows")

    hunting = hunt(Planted(judge), 150, seed=2)
    hunting.run()
    assert [each.kind for each in hunting.findings] == ["wrong-rows", "hang"]


def test_another_form_of_a_reported_finding_is_not_shrunk_in_full(hunt):
    def judge(traits):
        forms = {"trigger-catches", "trigger-temporary"}
        return "deferred" in traits and forms & traits and fails("lost")

    hunting = hunt(game := Planted(judge), 150)
    hunting.run()
    (finding,) = hunting.findings
    assert finding.known == "apply-deferred-trigger"
    assert 0 < len(game.played) - 150 - finding.shrink_playings < finding.shrink_playings


def test_a_lesser_symptom_of_a_reported_finding_is_in_the_summary(hunt):
    def judge(traits):
        is_bad = {"parallel", "large", "trigger-mirrors"} <= traits
        return is_bad and fails("wrong-rows" if hunting.findings else "lost")

    hunting = hunt(Planted(judge), 150, allow_known=True)
    hunting.run()
    assert [each.kind for each in hunting.findings] == ["lost"]
    assert hunting.summary().symptoms == {"apply-streamed-trigger-row": ["lost", "wrong-rows"]}


def test_an_allowed_finding_is_shrunk_only_until_it_has_a_label(hunt):
    def judge(traits):
        return (
            fails("lost") if "restart-then-crash" in traits else "alter" in traits and fails("hang")
        )

    hunting = hunt(Planted(judge), 60, allow_known=True)
    hunting.run()
    found = {each.known: each.shrunk for each in hunting.findings}
    assert found == {"apply-restart-crash": False, None: True}


def test_a_known_finding_does_not_use_up_the_hunt(hunt, monkeypatch):
    monkeypatch.setattr("pgtla.hunting.hunter._PATIENCE", -1)
    hunting = hunt(
        Planted(lambda traits: {"deferred", "trigger-catches"} <= traits and fails("lost")), 40
    )
    hunting.run()
    (finding,) = hunting.findings
    assert (finding.known, finding.shrunk) == ("apply-deferred-trigger", False)
    assert any(each.startswith("The subscriber has: CREATE FUNCTION") for each in finding.story)


def test_a_round_is_the_same_when_it_is_drawn_alone():
    def forms(*episodes):
        steps = (str(step) for each in episodes for step in each.step)
        return [re.sub(r"UPDATE gate SET n = 0[^;]*|BEGIN|COMMIT|[\d; ]", "", s) for s in steps]

    search = Search(ApplyGame(), 18, "1", ())
    for _ in range(20):
        recipe, episode = search.next(lambda _: 1)
        assert forms(*search.parts(recipe)) == forms(episode)


def test_what_does_not_come_again_is_reported_as_that(hunt):
    once = iter([fails("lost")])
    hunting = hunt(Planted(lambda _: next(once, None)), 3)
    hunting.run()
    (finding,) = hunting.findings
    assert (finding.repeats, finding.tries, finding.shrunk, finding.known) == (0, 5, False, None)


def test_an_interruption_keeps_what_was_being_shrunk(hunt):
    def judge(_):
        if len(game.played) > 4:
            raise Stopped
        return fails("lost")

    hunting = hunt(game := Planted(judge), 9)
    hunting.run()
    (finding,) = hunting.findings
    assert not finding.shrunk
    assert of_episode(files.read(Path(finding.episode)).episode) == game.played[3]


def test_a_disagreement_of_spec_and_server_is_kept_apart_from_the_findings(hunt, tmp_path):
    verdicts = iter(["accepted", "unknown", "accepted"])

    def judge(_):
        steps = Result("steps.log", next(verdicts), 9, False, reason="A torn line.")
        return Judgement(steps=steps, files={"subscriber.log": "the log"})

    hunting = hunt(Planted(judge), 3)
    hunting.run()
    summary = hunting.summary()
    assert (summary.verdict, summary.stepped, summary.disagreements) == ("unrefuted", 3, 1)
    kept = tmp_path / "disagreement-1"
    assert "A torn line." in (kept / "steps.txt").read_text()
    assert (kept / "subscriber.log").read_text() == "the log"
    assert files.read(kept / "episode.toml").episode.step


def test_a_hunt_that_judges_nothing_has_no_verdict(hunt, tmp_path):
    hunting = hunt(Planted(lambda _: Judgement(doubt=PgtlaError("Why.", ""))), 99)
    hunting.run()
    summary = hunting.summary()
    assert (summary.verdict, summary.episodes, summary.unjudged) == ("unknown", 10, 10)
    assert summary.status(allow_known=True) == Status.NO_VERDICT
    assert files.read(tmp_path / "unjudged-1.toml").episode.about == "Why."


def test_seed_shard_and_without_choose_the_episodes(hunt):
    def drawn(**how):
        hunt(game := Planted(lambda _: None), 30, **how).run()
        return game.played

    assert drawn(seed=1) == drawn(seed=1)
    assert drawn(seed=2) != drawn(seed=1) != drawn(seed=1, shard=Shard(2, 2))
    assert any("large" in each for each in drawn())
    assert not any("large" in each for each in drawn(without={"streaming", "stream-all"}))


def test_what_reached_something_new_is_varied():
    search = Search(ApplyGame(), 18, "1", ())
    new, old = (search.next(lambda _: True)[0] for _ in range(2))
    search.learn(new, {"something"})
    search.learn(old, {"something"})
    setups = [search.next(lambda _: True)[0].seeds[0] for _ in range(50)]
    assert 5 < setups.count(new.seeds[0]) < 25
    assert old.seeds[0] not in setups
