"""Play one episode's file as `pgtla run` plays a scenario."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from pgtla import resources
from pgtla.errors import PgtlaError
from pgtla.hunting import crashes, files, game
from pgtla.hunting.edits import Edit
from pgtla.hunting.files import EpisodeFile
from pgtla.hunting.judgement import Judgement
from pgtla.hunting.stage import Props
from pgtla.scenarios import Outcome, Run, Scenario
from pgtla.scenarios.outcome import Check
from pgtla.scenarios.player import time_limit
from pgtla.scenarios.run import Evidence
from pgtla.servers.postgres import Postgres
from pgtla.servers.sandbox import Sandbox
from pgtla.traces import Validator


def play(
    file: EpisodeFile,
    postgres: Postgres,
    output: Path,
    validator: Validator,
    *,
    timeout: float | None = None,
    tap: Path | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Outcome:
    """Logs and traces stay in `output`. The test is written if it can show the verdict."""
    crashes.allow_cores()
    try:
        with Sandbox(postgres, output) as sandbox, time_limit(str(file.path), timeout):
            stage = game.named(file.episode.system).stage(Props(sandbox, validator.validate))
            judgement = stage.play(file.episode, backtrace=True)
    except PgtlaError as error:
        judgement = Judgement(doubt=error)
    for line in judgement.story:
        say(line)
    if steps := judgement.steps:
        agrees = steps.verdict == "accepted"
        say(("Steps: " if agrees else "The spec and the server disagree: ") + steps.describe())
    if tap and judgement.tap:
        tap.write_text(judgement.tap(), encoding="utf-8")

    traces = sorted(judgement.traces, key=lambda each: each.verdict != "rejected")
    outcome = Outcome(
        scenario=str(file.path),
        verdict="accepted",
        trace=traces[0].trace if traces else None,
        postgres=postgres.version,
        folder=str(output),
        traces=tuple(traces),
        logs=tuple(map(str, sorted(output.glob("*.log")))),
        tap=str(tap) if tap and judgement.tap else None,
    )
    if judgement.violation:
        kind, detail = judgement.violation
        checks = (Check(kind, False, detail),)
        return replace(outcome, verdict="rejected", kind=kind, reason=detail, checks=checks)
    if doubt := judgement.doubt or judgement.shortfall:
        doubt = file.locate(doubt)
        return replace(outcome, verdict="unknown", reason=doubt.cause, next_step=doubt.next_step)
    return outcome


def act(run: Run, system: str, name: str, *edits: Edit) -> Judgement:
    """The body of a scenario that is an episode, in the system's folder of them."""
    file = files.read(_folder(system) / f"{name}.toml")
    crashes.allow_cores()
    stage = game.named(system).stage(Props(run.sandbox, run.validator.validate))
    episode = reduce(lambda episode, edit: edit(episode), edits, file.episode)
    judgement = stage.play(episode, backtrace=True)
    for line in judgement.story:
        run.say(line)
    run.evidence += [Evidence(Path(each.trace), require_end=False) for each in judgement.traces]
    run.checks += judgement.checks
    if judgement.violation and all(each.passed for each in judgement.checks):
        run.check(judgement.violation.kind, False, judgement.violation.detail)
    elif not judgement.violation and (doubt := judgement.doubt or judgement.shortfall):
        raise doubt if edits else file.locate(doubt)
    return judgement


def test_source(scenario: Scenario) -> Path:
    """What a scenario's TAP test is made from: an episode, or Perl that was written by hand."""
    for path in _folder(scenario.system).glob(f"{scenario.name}.*"):
        return path
    raise PgtlaError(
        f"The scenario {scenario.name} has no TAP test.",
        "Those of the findings in stock PostgreSQL have one, unless they need a debugger.",
    )


def with_test(
    outcome: Outcome,
    source: Path,
    tap: Path,
    postgres: Postgres,
    validator: Validator,
    timeout: float | None,
) -> Outcome:
    """Write a scenario's test. An episode is played for it, to learn what it should assert."""
    if source.suffix == ".pl":
        tap.write_bytes(source.read_bytes())
        return replace(outcome, tap=str(tap))
    folder = Path(outcome.folder, "episode")
    played = play(files.read(source), postgres, folder, validator, timeout=timeout, tap=tap)
    return replace(outcome, tap=played.tap)


def _folder(system: str) -> Path:
    return resources.root() / "models" / system / "episodes"
