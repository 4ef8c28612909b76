"""What a hunt has met: told apart by what remains after shrinking, labelled, and kept in files."""

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pgtla import catalogue
from pgtla.catalogue import findings as record
from pgtla.hunting import files
from pgtla.hunting.episode import ALL, Episode
from pgtla.hunting.judgement import Judgement, Kind, Violation

ASSERTION = "assertion"
"""How the symptom of one begins. Its place is enough to tell it from other findings."""


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """One line of `pgtla hunt --json`. docs/hunt.md explains the fields."""

    kind: Kind
    known: str | None
    episode: str
    tap: str | None
    steps: int
    repeats: int
    tries: int
    seconds: float
    episodes: int
    system: str
    from_seed: str | None
    shrunk: bool
    detail: str
    story: tuple[str, ...]
    shrink_seconds: float = 0
    shrink_playings: int = 0


@dataclass
class Suspect:
    """A failure, in the smallest form that it has so far."""

    episode: Episode
    judgement: Judgement
    violation: Violation
    seconds: float
    episodes: int
    from_seed: str | None
    is_bare: bool = False  # it has only the traits that it needs
    shrunk: bool = False
    repeats: int = 0
    tries: int = 0
    shrink_seconds: float = 0
    shrink_playings: int = 0

    def _own_setup(self) -> list[str]:
        """What only one of several servers has is often the cause."""
        setup = self.episode.setup
        own = {server: each for server, each in setup.items() if server != ALL and ALL in setup}
        return [f"The {k} has: {' '.join(each.split())}" for k in own for each in own[k]]

    def keep(self, folder: Path, known: str | None) -> Finding:
        """Write its episode, its test, and the logs and traces of a playing that failed."""
        kind, detail = self.violation
        folder.mkdir()
        episode, tap = folder / "episode.toml", folder / "test.pl"
        about = f"{kind}: {detail.splitlines()[0]}"
        episode.write_text(files.dumps(replace(self.episode, about=about)), encoding="utf-8")
        for name, text in self.judgement.files.items():
            (folder / name).write_text(text, encoding="utf-8")
        if self.judgement.tap:
            tap.write_text(self.judgement.tap(), encoding="utf-8")
        return Finding(
            kind=kind,
            known=known,
            episode=str(episode),
            tap=str(tap) if self.judgement.tap else None,
            steps=len(self.episode.step),
            repeats=self.repeats,
            tries=self.tries,
            seconds=round(self.seconds, 1),
            episodes=self.episodes,
            system=self.episode.system,
            from_seed=self.from_seed,
            shrunk=self.shrunk,
            detail=detail,
            story=(*self._own_setup(), *self.judgement.story),
            shrink_seconds=round(self.shrink_seconds, 1),
            shrink_playings=self.shrink_playings,
        )


@dataclass
class Shape:
    """The traits that a shrunk episode needed for its symptom, and how often that came since."""

    traits: frozenset[str]
    symptom: str
    repeats: int = 0


def symptom(violation: Violation) -> str:
    """Its kind, and for an error or a crash its first words, without names and numbers."""
    kind, detail = violation
    if kind not in ("false-error", "crash"):
        return kind
    if place := re.search(r'TRAP: .*File: "(.*)", Line: (\d+)', detail):
        return f"{ASSERTION} {place[1]}:{place[2]}"
    return re.sub(r'"[^"]*"|\b\d{1,4}\b|/\d+', "", detail.splitlines()[0])


def label(
    system: str,
    traits: frozenset[str],
    violation: Violation,
    version: str,
    program: bytes = b"",
    *,
    is_bare: bool = True,
) -> str | None:
    """The known finding whose marks a shrunk episode has. Of several, the one with most."""
    fitting = [
        (len(marks.traits), name)
        for owner in catalogue.systems()
        for name, known in record.load(owner).items()
        for marks in known.marks
        if (marks.hunt or owner) == system
        and (is_bare or marks.unforced)
        and violation.kind in marks.kinds
        and traits.issuperset(marks.traits)
        and traits.isdisjoint(marks.without)
        and re.search(marks.detail, violation.detail)
        and re.search(marks.on, version)
        and known.signature.encode() in program
    ]
    return max(fitting, key=lambda each: each[0])[1] if fitting else None
