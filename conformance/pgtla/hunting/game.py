"""What a system provides in order to be hunted: one subclass of `Game` in its folder."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from pgtla import discovery
from pgtla.errors import PgtlaError, unknown_name
from pgtla.hunting.episode import Episode
from pgtla.hunting.stage import Props, Stage

E = TypeVar("E", bound=Episode)


class Feature(NamedTuple):
    """Something that an episode may have, and the share of episodes that do."""

    about: str
    chance: float = 0.25


class Game(ABC, Generic[E]):
    episode: type[E]
    servers: ClassVar[Mapping[str, Collection[str]]]  # each with what a step can `do` to it
    features: Mapping[str, Feature]
    since: ClassVar[int] = 0  # the first major version that has what it hunts
    moves: ClassVar[tuple[int, int]] = (4, 14)  # the fewest and the most in an episode
    moves_stand_alone: ClassVar[bool] = False  # so that one which fails may be played by itself
    simpler_sheds_traits: ClassVar[bool] = False  # it has a form without each trait of the steps

    @property
    def system(self) -> str:
        return discovery.system_of(type(self).__module__)

    def under(self, design: str, settings: Sequence[str]) -> "Game[E]":
        """The game with our own implementation in the place of PostgreSQL's."""
        raise PgtlaError(
            f"A hunt of {self.system} runs only PostgreSQL's own code.",
            "Name a system that has another, or leave out --design and --set.",
        )

    def seeds(self, without: Collection[str], major: int = 18) -> Mapping[str, E]:
        """Episodes from the spec, by name, to play among the first that are drawn."""
        return {}

    def verify(self, episode: E) -> None:
        """Raise `Flaw` for what is wrong in the system's own tables."""

    def simpler(self, episode: E) -> Iterable[E]:
        """Forms of it with a plainer part in the place of another, for shrinking to try."""
        return ()

    @abstractmethod
    def draw(self, features: frozenset[str], dice: Sequence[Random], major: int) -> E:
        """An episode for that version. The first die is for the setup, the rest for moves."""

    @abstractmethod
    def traits(self, episode: E) -> frozenset[str]:
        """What it does, in words so broad that two small forms of one bug have the same."""

    @abstractmethod
    def stage(self, props: Props) -> Stage[E]: ...


def matching(patterns: Mapping[str, str], statements: Iterable[str]) -> set[str]:
    """The traits whose pattern is in any of the statements."""
    text = "\n".join(each.strip().rstrip(";") for each in statements)
    return {name for name, each in patterns.items() if re.search(each, text, re.I | re.M)}


def games() -> dict[str, Game[Any]]:
    return {system: game for system in discovery.systems() if (game := _of(system))}


def named(system: str) -> Game[Any]:
    if game := _of(system):
        return game
    raise unknown_name("system with episodes", system, games())


def _of(system: str) -> Game[Any] | None:
    for each in discovery.members(system):
        if isinstance(each, type) and issubclass(each, Game) and each is not Game:
            return each()
    return None
