"""What a system must provide, beside its replay module, for its models to be replayed."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pgtla import discovery
from pgtla.catalogue import Values
from pgtla.checking.models import CatalogueModel
from pgtla.errors import PgtlaError
from pgtla.scenarios.run import Evidence
from pgtla.servers.postgres import Postgres
from pgtla.servers.sandbox import Sandbox


class Diverged(Exception):
    """The servers did something other than the step of the model. The argument says what."""


@dataclass(frozen=True)
class Aftermath:
    """What the servers show to have gone wrong, in sentences, and the traces that they left.

    The model's design must accept the `protocol`. If the `contract` is rejected, that is damage.
    """

    damage: list[str]
    protocol: Evidence | None = None
    contract: Evidence | None = None


class Driver(ABC):
    """Plays the behaviours of one model, one after another, in one sandbox."""

    module: ClassVar[str]
    """The replay module. Stages, cues and views are its values, as `values` reads them.

    It extends the story. `Stage` is what to prepare, and `View` the labels and values that the
    servers must show. `Cue(step)` or `NoCue` tells the driver what to do, and
    `Obstacle(step, before)` why it cannot, or "". `WalkInit` and `WalkNext(calm)` give random
    behaviours, with no fault while `calm`. Do not join records with `@@`: TLC's simulator can mix
    up their fields.
    """

    def __init__(self, sandbox: Sandbox, model: CatalogueModel) -> None:
        self.sandbox = sandbox
        self.model = model
        self.cleanup = ExitStack()  # closed before the sandbox, at the latest

    @classmethod
    def version_for(cls, model: CatalogueModel) -> str | None:
        """The version of PostgreSQL that has the model's design, if not the usual one."""
        return None

    @classmethod
    def fixed_by(cls, server: Postgres) -> Values:
        """The switches in which a model must be like this server, for it to be replayed there."""
        return {}

    @abstractmethod
    def begin(self, stage: object, view: Mapping[str, object], folder: Path) -> None:
        """Bring the servers to the initial state, which has this view. Traces go to `folder`."""

    @abstractmethod
    def take(self, cue: object) -> None:
        """Force one step, and return when it has been taken."""

    @abstractmethod
    def observe(self, labels: Collection[str]) -> dict[str, object]:
        """What the servers show, for each of these labels of the view."""

    @abstractmethod
    def end(self, *, followed: bool) -> Aftermath:
        """Let the servers run on, and see what comes of it. `followed`: they took every step."""


def driver_of(system: str) -> type[Driver]:
    """The subclass of `Driver` in the system's folder."""
    if not (drivers := _drivers(system)):
        raise PgtlaError(
            f"There are no real servers for the system {system}.",
            f"Choose a model of {', '.join(filter(_drivers, discovery.systems()))}.",
        )
    if len(drivers) > 1:
        names = " and ".join(sorted(each.__name__ for each in drivers))
        raise PgtlaError(f"The system {system} has the drivers {names}.", "Keep one of them.")
    if inspect.isabstract(driver := drivers.pop()):
        missing = ", ".join(sorted(driver.__abstractmethods__))
        raise PgtlaError(f"{driver.__name__} lacks {missing}.", "Define each: see `Driver`.")
    return driver


def _drivers(system: str) -> set[type[Driver]]:
    return {
        each
        for each in discovery.members(system)
        if isinstance(each, type) and Driver in each.__mro__[1:] and not each.__subclasses__()
    }


def design_among(designs: Sequence[str], model: CatalogueModel) -> str:
    """The one of the designs that real servers have whose guards are the model's."""
    entries = model.catalogue
    guards = entries.of_kind("guard", model.values)
    for design in designs:
        if entries.of_kind("guard", entries.values(design)) == guards:
            return design
    raise PgtlaError(
        f"No real server has the guards of {model.name}.",
        f"Choose a model of {', '.join(designs)}, with no guard changed.",
    )
