"""A format is a file traces/<system>/<name>.toml: its events, and the Trace module behind them."""

import re
import tomllib
from pathlib import Path
from typing import Literal

import msgspec

from pgtla import resources
from pgtla.catalogue import Value
from pgtla.catalogue.schema import Entry
from pgtla.errors import PgtlaError
from pgtla.traces.fields import Field
from pgtla.traces.reading.framing import END, HEADER

_NAME = re.compile(r"[A-Za-z][\w.-]*", re.ASCII)
_RESERVED_FIELDS = ("event", "line", "n")


class EventKind(Entry, frozen=True):
    """One event of a format. `action` is its wrapper in the Trace module."""

    action: str
    about: str = ""
    written: dict[str, Field | str] = msgspec.field(name="fields", default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.fields:
            if name in _RESERVED_FIELDS or not _NAME.fullmatch(name):
                raise ValueError(f"a field cannot be called '{name}'")

    @property
    def fields(self) -> dict[str, Field]:
        """The fields, with a bare type written out in full."""
        return {
            name: Field(each) if isinstance(each, str) else each
            for name, each in self.written.items()
        }


class Transactions(Entry, frozen=True):
    """The event that stands for a transaction. If one may come again, `position` orders them.

    After the event `anew`, earlier positions no longer count. A format that counts only one kind
    of transaction says what that is `called`.
    """

    event: str
    position: str | None = None
    anew: str | None = None
    called: str | None = None

    def check(self, events: dict[str, EventKind]) -> None:
        if self.event not in events:
            raise ValueError(f"`transactions` names {self.event}, which is no event")
        if self.anew is not None and (self.anew not in events or self.position is None):
            raise ValueError("`anew` must name an event, and goes with a `position`")
        if self.position is not None:
            field = events[self.event].fields.get(self.position)
            if field is None or field.optional or field.type not in ("lsn", "int64"):
                raise ValueError(f"the `position` must be an lsn or int64 of every {self.event}")


class Format(Entry, frozen=True, kw_only=True):
    """All that the validator knows about one kind of trace. docs/traces.md has the main keys.

    Wording. `expected` names `Op(e, guard)`, which gives words for a rejection. For the guards that
    are `worded`, those stand alone. The failure of a guard in `refuse` means a malformed trace.

    Subscriptions. With `subscriptions`, each is judged on its own. `events_of` is the `spec` whose
    events to read in an instrumented build's log, if that is not this format's name.

    Designs. With `level = "protocol"`, constants come from the catalogue of the `system`, by
    default for `design`. `honours` lists the switches on which a verdict depends: `--set` of any
    other is refused, and so is any other guard in a header, unless it is among the `header_notes`.
    A `dialect` is a format that takes this one's place when a trace's events or header name it.

    Merging. `merge` has the action for each event of `--merge`'s first log. `merge_by_default`
    chooses this format for `--merge` when none is named.

    Large sets. Slices.tla explains `stores` and `slice`; TraceSubscription.tla is an example.
    """

    name: str
    folder: str
    system: str | None = None
    about: str = ""
    level: Literal["contract", "protocol"] = "contract"
    design: str = "safe"
    module: str
    init: str = "Init"
    next: str = "Next"
    end: str | None = None
    unlogged: str | None = None
    expected: str | None = None
    worded: tuple[str, ...] = ()
    refuse: tuple[str, ...] = ()
    stores: tuple[str, ...] = ()
    slice: str | None = None
    transactions: Transactions | None = None
    max_states: int = 10_000
    constants: dict[str, Value] = msgspec.field(default_factory=dict)
    definitions: dict[str, str] = msgspec.field(default_factory=dict)
    merge: dict[str, str] = msgspec.field(default_factory=dict)
    merge_by_default: bool = False
    subscriptions: bool = False
    events_of: str | None = None
    dialect: str | None = None
    honours: tuple[str, ...] | None = None
    header_notes: tuple[str, ...] = ()
    events: dict[str, EventKind]

    def __post_init__(self) -> None:
        for name in self.events:
            if name in (HEADER, END) or not _NAME.fullmatch(name):
                raise ValueError(f"an event cannot be called '{name}'")
        if not self.events:
            raise ValueError("it has no events")
        if strangers := self.merge.keys() - self.events.keys():
            raise ValueError(f"`merge` names {', '.join(sorted(strangers))}, which is no event")
        if self.transactions:
            self.transactions.check(self.events)
        if self.level == "protocol" and self.system is None:
            raise ValueError("a protocol needs a `system`, whose catalogue has its designs")
        if bool(self.stores) != bool(self.slice):
            raise ValueError("`stores` and `slice` go together")
        if self.stores and self.unlogged:
            raise ValueError("a format with `stores` cannot have `unlogged` steps")
        if self.max_states < 1:
            raise ValueError("`max_states` must be 1 or more")


def paths() -> dict[str, Path]:
    """Every format's file, by the format's name."""
    return {path.stem: path for path in sorted(resources.root().glob("traces/*/*.toml"))}


def sharing_a_log() -> set[str]:
    """The formats of the systems that `pgtla instrument` has places for."""
    return {name for name, path in paths().items() if (path.parent / "places").is_dir()}


def load(path: Path) -> Format:
    """One of pgtla's own formats."""
    return _read(path, {"system": path.parent.name})


def load_beside(module: Path) -> Format:
    """The format of a user's Trace module, which is the .toml file of the same name."""
    path = module.with_suffix(".toml")
    if not module.is_file():
        raise PgtlaError(f"There is no file {module}.", "Give --spec the path of a Trace module.")
    if not path.is_file():
        raise PgtlaError(
            f"{module} needs {path.name} beside it, to name its events and their fields.",
            "Write that file; docs/traces.md has a worked example.",
        )
    return _read(path, {"module": module.stem})


def _read(path: Path, implied: dict[str, str]) -> Format:
    implied = {**implied, "name": path.stem, "folder": str(path.parent.absolute())}
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for key in implied.keys() & document.keys():
            if document[key] != implied[key]:
                raise ValueError(f"`{key}` follows from the file's path, so leave it out")
        return msgspec.convert(document | implied, Format)
    except (ValueError, OSError) as error:
        raise PgtlaError(
            f"{path}: {error}.", "Correct it; docs/traces.md describes formats."
        ) from error
