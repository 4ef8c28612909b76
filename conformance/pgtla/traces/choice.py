"""Which spec judges a trace, and with which constants."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pgtla import catalogue
from pgtla.catalogue import Catalogue, Value
from pgtla.catalogue.schema import look_up
from pgtla.catalogue.switches import describe, for_tlc, for_users
from pgtla.errors import PgtlaError
from pgtla.traces import formats
from pgtla.traces.encoding import unknown_event
from pgtla.traces.formats import Format
from pgtla.traces.reading.framing import END, Event, Events, Header
from pgtla.traces.refusal import Refusal, printable

_MOST_LOOKAHEAD = 10_000


class Configured(msgspec.Struct, frozen=True):
    """A format with its constants, as TLA+. A contract has no design."""

    format: Format
    design: str | None
    constants: dict[str, str]
    settings: str = ""  # the user's own, as --set takes them


def named(spec: str) -> Format:
    """The format that --spec names: one of ours, or that of the user's own module."""
    if spec.endswith(".tla"):
        return formats.load_beside(Path(spec))
    return formats.load(look_up("spec", spec, formats.paths()))


def of_trace(header: Header, events: Events) -> tuple[Format, Events]:
    """The format that the header names, or else the contract that the events point to."""
    if header.spec is None:
        return _recognise(events)
    with _blame(header):
        path = look_up("spec", header.spec, formats.paths())
    return formats.load(path), events


def for_merging(form: Format | None) -> Format:
    """The format for two logs, with the actions that it has for the events of the first."""
    form = form or usually_merged()
    if not form.merge:
        raise PgtlaError(
            f"A trace of {form.name} cannot be merged from two logs.",
            "Leave out --spec, or name a format that has a [merge] table.",
        )
    actions = {name: replace(form.events[name], action=each) for name, each in form.merge.items()}
    return replace(form, events=form.events | actions)


def usually_merged() -> Format:
    """The only format that can be merged, or of several the one that says `merge_by_default`."""
    able = [form for form in map(formats.load, formats.paths().values()) if form.merge]
    chosen = [form for form in able if form.merge_by_default] or able
    if len(chosen) != 1:
        names = " or ".join(form.name for form in chosen)
        raise PgtlaError(
            f"Two logs could be merged as {names}." if chosen else "No format has a [merge] table.",
            "Name the spec with --spec.",
        )
    return chosen[0]


def _recognise(events: Events) -> tuple[Format, Events]:
    """Read on until the names fit one contract. Only if they never do, go by the fields."""
    every = map(formats.load, formats.paths().values())
    fitting = [form for form in every if form.level == "contract"]
    keys = {key for form in fitting for kind in form.events.values() for key in kind.fields}
    seen: list[Event] = []
    for event in events:
        if event is None:
            if len(_with_fields(fitting, seen)) == 1:
                break
            continue
        line, name, members = event
        seen.append((line, name, {key: members[key] for key in members.keys() & keys}))
        if name == END:
            break
        known = sorted({each for form in fitting for each in form.events})
        if name not in known:
            where = " or ".join(form.name for form in fitting)
            raise unknown_event(line, name, where, [*known, END])
        fitting = [form for form in fitting if name in form.events]
        if len(fitting) == 1 or len(seen) == _MOST_LOOKAHEAD:
            break

    chosen = fitting if len(fitting) == 1 else _with_fields(fitting, seen)
    if len(chosen) != 1:
        names = " or ".join(form.name for form in fitting)
        problem = "has the fields of more than one" if chosen else "lacks a field for each"
        raise Refusal(
            seen[0][0],
            f"The events could be of {names}, and this one {problem}.",
            "Name the spec with --spec, or in a header.",
        )
    return chosen[0], chain(seen, events)


def _with_fields(contracts: list[Format], seen: list[Event]) -> list[Format]:
    """The contracts whose required fields the first event has."""
    _, name, members = seen[0]
    return [
        form
        for form in contracts
        if all(key in members or not f.required for key, f in form.events[name].fields.items())
    ]


def configure(
    form: Format, header: Header, design: str | None, settings: Mapping[str, Value]
) -> Configured:
    """Give a protocol the constants of a design: the user's choice, over the header's."""
    own = {name: for_tlc(value) for name, value in form.constants.items()}
    if form.level == "contract" or form.system is None:
        if design is not None or settings:
            raise PgtlaError(
                f"{form.name} is a contract: it has no designs or switches.",
                "Leave out --design and --set, or name a protocol with --spec.",
            )
        return Configured(form, None, own)

    known = catalogue.load(form.system)
    with _blame(header):
        switches = _parse(known, header.set)
        guards = {name for name in switches if known.switches[name].kind == "guard"}
        _refuse_ignored(form, guards - set(form.header_notes))
        if design is None and header.design is not None:
            known.design_values(header.design)
    if design is not None:  # the run's environment still holds, but not its guards
        known = catalogue.with_design(known, design)
        switches = {k: v for k, v in switches.items() if known.switches[k].kind != "guard"}
    else:
        design = header.design or form.design
    chosen = _parse(known, settings)
    _refuse_ignored(form, chosen)
    values = known.values(design, overrides=switches | chosen)
    return Configured(form, design, known.constants(values) | own, describe(chosen))


def _refuse_ignored(form: Format, switches: Iterable[str]) -> None:
    if form.honours is not None and (ignored := sorted(set(switches) - set(form.honours))):
        raise PgtlaError(
            f"No event of {form.name} depends on {' or '.join(ignored)}.",
            f"Leave that out. Its verdict depends on {', '.join(form.honours)}.",
        )


def _parse(known: Catalogue, settings: Mapping[str, Value]) -> dict[str, Value]:
    return known.parse_settings(f"{name}={for_users(value)}" for name, value in settings.items())


@contextmanager
def _blame(header: Header) -> Iterator[None]:
    try:
        yield
    except PgtlaError as error:
        cause = printable(f"In the header: {error.cause}")
        raise Refusal(header.line, cause, error.next_step) from error
