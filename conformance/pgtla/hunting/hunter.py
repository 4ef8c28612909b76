"""Play episodes on several stages at once, and turn what fails into findings."""

import itertools
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

from pgtla.checking.shards import Shard
from pgtla.errors import Status
from pgtla.hunting import crashes, files
from pgtla.hunting.chase import Chase
from pgtla.hunting.episode import Episode
from pgtla.hunting.findings import ASSERTION, Finding, Shape, Suspect, label, symptom
from pgtla.hunting.game import Game
from pgtla.hunting.judgement import Judgement, Kind, gravity
from pgtla.hunting.search import Search
from pgtla.hunting.stage import Props, Stage, Stopped
from pgtla.resources import scratch_dir
from pgtla.servers.postgres import Postgres
from pgtla.servers.sandbox import Sandbox
from pgtla.traces import Result, Validator

_WHOLE = Shard(1, 1)
_HOPELESS = 10  # episodes that could not be judged, before any that could
_KEPT_DOUBTS = 10
_PATIENCE = 0.1  # the share of a hunt that may go to shrinking one known finding
_SEED_EVERY = 8  # episodes, while there are seeds


@dataclass(frozen=True)
class Plan:
    """`seed` and `shard` choose the episodes. None begins after `seconds`, or after `episodes`."""

    games: Sequence[Game[Any]]
    postgres: Postgres
    folder: Path
    seconds: float
    episodes: int | None = None
    seed: int = 0
    shard: Shard = _WHOLE
    jobs: int = 1
    without: Collection[str] = ()
    allow_known: bool = False  # so they are shrunk only until they can be labelled


class Summary(msgspec.Struct, frozen=True):
    """The last line of `pgtla hunt --json`."""

    verdict: Literal["rejected", "unrefuted", "unknown"]
    episodes: int
    findings: int
    unlabelled: int
    unjudged: int
    unjudged_systems: tuple[str, ...]
    seconds: float
    seed: int
    postgres: str
    folder: str
    stepped: int = 0
    disagreements: int = 0
    symptoms: dict[str, list[Kind]] = {}
    fell_short: int = 0

    def status(self, *, allow_known: bool) -> Status:
        if self.unlabelled or (self.findings and not allow_known):
            return Status.VIOLATED
        return Status.NO_VERDICT if self.unjudged_systems else Status.OK


@dataclass
class _Ground:
    """One system's part in the hunt."""

    game: Game[Any]
    postgres: Postgres
    search: Search
    seeds: Iterator[tuple[str, Episode]]
    shapes: list[Shape] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)  # being shrunk, or did not repeat
    begun: int = 0
    played: int = 0
    unjudged: int = 0
    fell_short: int = 0

    @property
    def is_blind(self) -> bool:
        """Some episodes are drawn to fall short, such as those that promote before a sync."""
        idle = self.unjudged + self.fell_short
        return 2 * self.unjudged >= self.played or 4 * idle > 3 * self.played

    def appeal(self, episode: Episode) -> float:
        """The more often a finding has come again, the rarer are episodes that might show it."""
        traits = self.game.traits(episode)
        return min((1 / (2 + s.repeats) for s in self.shapes if s.traits <= traits), default=1)

    def traits(self, episode: Episode, judgement: Judgement) -> frozenset[str]:
        return self.game.traits(episode) | judgement.traits

    def shape_of(self, episode: Episode, judgement: Judgement) -> Shape | None:
        """A finding that accounts for this failure."""
        traits = self.traits(episode, judgement)
        seen = symptom(judgement.violation) if judgement.violation else ""
        alike = (each for each in self.shapes if each.symptom == seen)
        return next((s for s in alike if s.traits <= traits or seen.startswith(ASSERTION)), None)

    @cached_property
    def _program(self) -> bytes:
        return (self.postgres.bindir / "postgres").read_bytes()

    def label(self, suspect: Suspect) -> str | None:
        traits = self.traits(suspect.episode, suspect.judgement)
        version = self.postgres.version
        seen = self.game.system, traits, suspect.violation, version, self._program
        return label(*seen, is_bare=suspect.is_bare)


class Hunt:
    """`found` is told of each distinct finding, from any thread but never from two at once."""

    def __init__(self, plan: Plan, found: Callable[[Finding], None]) -> None:
        self.findings: list[Finding] = []
        self.doubts: list[str] = []
        self.last_shortfall = ""
        self.symptoms: dict[str, list[Kind]] = {}  # of each label, whether reported or not
        self.stepped = self.disagreements = 0
        self.played = 0
        self.shrinking: list[str] = []  # the kind of each failure that is being run down
        self._plan = plan
        self._found = found
        self._begun = 0
        self._start = time.monotonic()
        self._lock, self._judging = threading.RLock(), threading.Lock()
        self._stop = threading.Event()
        self._validator = Validator()
        seed = f"{plan.seed}/{plan.shard.number}"
        self._grounds = []
        for game in plan.games:
            every = game.seeds(plan.without, plan.postgres.major)
            seeds = [*every.items()][plan.shard.number - 1 :: plan.shard.count]
            search = Search(game, plan.postgres.major, seed, plan.without)
            self._grounds.append(_Ground(game, plan.postgres, search, iter(seeds)))

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def run(self) -> None:
        """However it ends, the servers are gone, and what was met is reported as it stands."""
        crashes.allow_cores()
        with ExitStack() as afterwards:
            afterwards.callback(self._report_suspects)
            afterwards.enter_context(self._validator)
            pool = afterwards.enter_context(ThreadPoolExecutor(self._plan.jobs))
            afterwards.callback(self._stop.set)
            jobs = [pool.submit(self._work) for _ in range(self._plan.jobs)]
            for job in wait(jobs, return_when=FIRST_EXCEPTION).done:
                job.result()

    def summary(self) -> Summary:
        blind = [each.game.system for each in self._grounds if each.is_blind]
        return Summary(
            verdict="rejected" if self.findings else "unknown" if blind else "unrefuted",
            episodes=self.played,
            findings=len(self.findings),
            unlabelled=sum(each.known is None for each in self.findings),
            unjudged=len(self.doubts),
            unjudged_systems=tuple(blind),
            seconds=round(self.seconds, 1),
            seed=self._plan.seed,
            postgres=self._plan.postgres.version,
            folder=str(self._plan.folder),
            stepped=self.stepped,
            disagreements=self.disagreements,
            symptoms=self.symptoms,
            fell_short=sum(each.fell_short for each in self._grounds),
        )

    def _work(self) -> None:
        with suppress(Stopped), ExitStack() as stack:
            turns = []
            for ground in self._grounds:
                sandbox = Sandbox(self._plan.postgres, stack.enter_context(scratch_dir()))
                stack.enter_context(sandbox)
                props = Props(sandbox, self._validate, self._stop, hurried=True)
                turns.append((ground, ground.game.stage(props)))
            for ground, stage in itertools.cycle(turns):
                if not self._may_begin():
                    break
                self._play(ground, stage)

    def _may_begin(self) -> bool:
        with self._lock:
            self._begun += 1
            enough = self._plan.episodes is not None and self._begun > self._plan.episodes
            hopeless = len(self.doubts) == self.played >= _HOPELESS
            return not (enough or hopeless or self.seconds > self._plan.seconds)

    def _validate(self, trace: Path, spec: str | None = None) -> Result:
        with self._judging:
            return self._validator.validate(trace, spec=spec)

    def _play(self, ground: _Ground, stage: Stage[Any]) -> None:
        with self._lock:
            recipe, from_seed = None, None
            ground.begun += 1
            if ground.begun % _SEED_EVERY == 1 and (seed := next(ground.seeds, None)):
                from_seed, episode = seed
            else:
                recipe, episode = ground.search.next(ground.appeal)
        judgement = stage.play(episode)
        with self._lock:
            self.played += 1
            ground.played += 1
            self._note_steps(episode, judgement)
            if judgement.violation is None:
                if judgement.doubt:
                    ground.unjudged += 1
                    self._note_doubt(episode, judgement.doubt.cause)
                    return
                if judgement.shortfall:
                    ground.fell_short += 1
                    self.last_shortfall = judgement.shortfall.cause
                if recipe:
                    ground.search.learn(recipe, judgement.reached)
                return
            if shape := ground.shape_of(episode, judgement):
                shape.repeats += 1
                return
            suspect = Suspect(
                episode, judgement, judgement.violation, self.seconds, self.played, from_seed
            )
            ground.suspects.append(suspect)
            self.shrinking.append(kind := suspect.violation.kind)
        chase = Chase(ground.game, stage, suspect, lambda *failure: bool(ground.shape_of(*failure)))
        parts = ground.search.parts(recipe) if recipe else []
        if repeated := chase.repeat(parts):
            chase.shed_traits()
            is_allowed = self._plan.allow_known and ground.label(suspect)
            if not (is_allowed or self._is_reported(ground, suspect)):
                chase.shrink(lambda: bool(ground.label(suspect)), _PATIENCE * self._plan.seconds)
                if suspect.shrunk and not self._is_reported(ground, suspect):
                    chase.count_repeats()
        with self._lock:
            self.shrinking.remove(kind)
            if repeated:
                ground.suspects.remove(suspect)
                self._report(ground, suspect)
                traits = ground.traits(suspect.episode, suspect.judgement)
                ground.shapes.append(Shape(traits, symptom(suspect.violation)))

    def _is_reported(self, ground: _Ground, suspect: Suspect) -> bool:
        """A known finding is reported again only with a graver symptom."""
        known, kind = ground.label(suspect), suspect.violation.kind
        return bool(ground.shape_of(suspect.episode, suspect.judgement)) or any(
            known and each.known == known and gravity(each.kind) >= gravity(kind)
            for each in self.findings
        )

    def _report(self, ground: _Ground, suspect: Suspect) -> None:
        known = ground.label(suspect)
        if known and suspect.violation.kind not in self.symptoms.setdefault(known, []):
            self.symptoms[known].append(suspect.violation.kind)
        if not self._is_reported(ground, suspect):
            name = f"{len(self.findings) + 1}-{known or suspect.violation.kind}"
            self.findings.append(suspect.keep(self._plan.folder / name, known))
            self._found(self.findings[-1])

    def _report_suspects(self) -> None:
        for ground in self._grounds:
            for suspect in ground.suspects:
                self._report(ground, suspect)

    def _note_steps(self, episode: Episode, judgement: Judgement) -> None:
        """A step that the build's own design does not accept is no finding, so it is kept apart."""
        if judgement.steps is None:
            return
        self.stepped += 1
        if judgement.steps.verdict != "accepted":
            self.disagreements += 1
            if self.disagreements <= _KEPT_DOUBTS:
                folder = self._plan.folder / f"disagreement-{self.disagreements}"
                folder.mkdir()
                told = msgspec.structs.replace(judgement.steps, trace="subscriber.log").describe()
                kept = {**judgement.files, "episode.toml": files.dumps(episode), "steps.txt": told}
                for name, text in kept.items():
                    (folder / name).write_text(text, "utf-8")

    def _note_doubt(self, episode: Episode, cause: str) -> None:
        self.doubts.append(cause)
        if len(self.doubts) <= _KEPT_DOUBTS:
            path = self._plan.folder / f"unjudged-{len(self.doubts)}.toml"
            path.write_text(files.dumps(msgspec.structs.replace(episode, about=cause)), "utf-8")
