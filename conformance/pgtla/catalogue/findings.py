"""What real servers have been seen to get wrong: a system's findings.toml."""

import tomllib
from collections.abc import Mapping
from typing import Literal

import msgspec

from pgtla import resources
from pgtla.catalogue.reader import blame
from pgtla.catalogue.schema import Entry
from pgtla.catalogue.switches import Values

_MANUAL = "docs/extending.md"
_FOUND_BY = {
    "model": "by a model",
    "hunt": "by a hunt",
    "source": "by reading the source",
    "report": "from a public report",
    "source-or-report": "in the source or a public report",
    "unrecorded": "not recorded",
}


class Repair(Entry, frozen=True):
    """Switches to `set` or a `design` to take, and `words`. If `tried`, a real build had it."""

    set: Values = msgspec.field(default_factory=dict)
    design: str | None = None
    words: str = ""
    tried: bool = False

    def is_among(self, values: Values) -> bool:
        return bool(self.set) and self.set.items() <= values.items()


class Marks(Entry, frozen=True):
    """How a hunt knows a finding. Its shrunk episode has all the `traits`, and fails in one of the
    `kinds`, with words that match the pattern `detail`.
    """

    kinds: tuple[str, ...]
    traits: tuple[str, ...]
    detail: str = ""
    without: tuple[str, ...] = ()  # traits that it must lack
    on: str = ""  # a pattern for the versions that have the bug, so that its return is not allowed
    unforced: bool = False  # it depends on timing, so a failure that never comes again may be it
    hunt: str = ""  # the system whose hunt meets it so, if that is another


class KnownFinding(Entry, frozen=True, kw_only=True):
    """A fault that was seen on real servers, and the `designs` that stand for those servers.

    `hidden_by` is the assumption that keeps it out of their reviews, if one does. `control` is how
    its scenario's control differs, if not in the usual way. Prose may have `code` in backticks.
    A finding in a patch labels only a `postgres` that has the patch's `signature` in it.
    """

    name: str
    group: str = ""
    versions: str
    designs: tuple[str, ...]
    breaks: tuple[str, ...]
    schedule: str
    result: str
    control: str = ""
    scenarios: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    repair: Repair = Repair()
    found_by: Literal["model", "hunt", "source", "report", "source-or-report", "unrecorded"]
    history: str = ""  # what else is known of its discovery, or of reports by others
    hidden_by: str = ""
    marks: tuple[Marks, ...] = ()
    signature: str = ""

    @property
    def how_found(self) -> str:
        """As in "by a model"."""
        return _FOUND_BY[self.found_by]

    @property
    def first_found(self) -> str:
        """As in "By a model. We found no earlier report."."""
        return f"{self.how_found.capitalize()}. {self.history}".strip()


def load(system: str) -> dict[str, KnownFinding]:
    """A system's findings by name, in the order of the file. With no file it has none."""
    path = resources.root() / "models" / system / "findings.toml"
    if not path.exists():
        return {}
    with blame(path, manual=_MANUAL):
        tables = msgspec.convert(
            tomllib.loads(path.read_text(encoding="utf-8-sig")), dict[str, dict[str, object]]
        )
    found = {}
    for name, table in tables.items():
        with blame(path, name, _MANUAL):
            found[name] = msgspec.convert({**table, "name": name}, KnownFinding)
    return found


def beside(system: str, design: str) -> Mapping[str, tuple[KnownFinding, ...]]:
    """By guarantee, the findings that break it on the servers that `design` stands for."""
    real = [each for each in load(system).values() if design in each.designs]
    broken = dict.fromkeys(name for each in real for name in each.breaks)
    return {name: tuple(each for each in real if name in each.breaks) for name in broken}
