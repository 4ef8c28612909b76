"""The contents of a proofs.toml, which lies beside a system's catalogue."""

import tomllib
from pathlib import Path
from typing import Annotated

import msgspec

from pgtla import catalogue, resources
from pgtla.catalogue import Catalogue, Value
from pgtla.catalogue.reader import blame, verify_values
from pgtla.catalogue.schema import Entry, look_up

MANUAL = "docs/extending.md"


class Module(Entry, frozen=True):
    """How to run a module. The catalogue's switches give the constants that are not here.

    Those that are `free` get no value: the operator named by `assuming` says what they may be.
    `stand_ins` gives the module that Apalache reads in place of each that it cannot.
    """

    init: str
    next: str
    constants: dict[str, Value] = msgspec.field(default_factory=dict)
    definitions: dict[str, str] = msgspec.field(default_factory=dict)
    free: tuple[str, ...] = ()
    assuming: str | None = None
    stand_ins: dict[str, str] = msgspec.field(default_factory=dict)


class Proof(Entry, frozen=True):
    """An inductive invariant of a design, over the `states` that Apalache can represent.

    `states` gives each variable any value, and `bounds` says in words how large. The `invariant`
    is a conjunction of names. One of those states must satisfy it and break the `probe`, which says
    that none is large.
    """

    about: str
    module: str
    design: str
    states: str
    invariant: str
    bounds: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    set: dict[str, Value] = msgspec.field(default_factory=dict)
    guarantees: tuple[str, ...] = ()
    step_guarantees: tuple[str, ...] = ()
    probe: str | None = None


class Control(Entry, frozen=True):
    """A proof with some switches changed, or `without` some conjuncts of its invariant.

    One step must then break the named conjunct or guarantee.
    Its own `constants` can lower the proof's bounds, which only makes that step harder to find.
    """

    proof: str
    breaks: str
    set: dict[str, Value] = msgspec.field(default_factory=dict)
    without: tuple[str, ...] = ()
    constants: dict[str, Value] = msgspec.field(default_factory=dict)


class Search(Entry, frozen=True):
    """A bounded search, with the switches of a catalogue's model, for a state that TLC finds."""

    module: str
    model: str
    invariant: str
    set: dict[str, Value] = msgspec.field(default_factory=dict)


class Proofs(Entry, frozen=True):
    """All that Apalache is asked about one system. `types` are the modules to type-check."""

    types: tuple[str, ...] = ()
    released_as: dict[str, str] = msgspec.field(default_factory=dict)  # a type check keeps its name
    modules: dict[str, Module] = msgspec.field(default_factory=dict)
    proofs: dict[str, Proof] = msgspec.field(default_factory=dict)
    controls: dict[str, Control] = msgspec.field(default_factory=dict)
    searches: dict[str, Search] = msgspec.field(default_factory=dict)


def systems() -> list[str]:
    """Every system that has something to prove."""
    return [system for system in catalogue.systems() if path_of(system).is_file()]


def load(entries: Catalogue) -> Proofs:
    """The proofs that go with a catalogue."""
    path = path_of(entries.system)
    with blame(path, manual=MANUAL):
        proofs = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8")), Proofs)
    for name, module in proofs.modules.items():
        with blame(path, f"modules.{name}", MANUAL):
            if bool(module.free) != bool(module.assuming):
                raise ValueError("`free` and `assuming` go together")
    for name, proof in proofs.proofs.items():
        with blame(path, f"proofs.{name}", MANUAL):
            look_up("module", proof.module, proofs.modules)
            look_up("design", proof.design, entries.designs)
            verify_values(entries, proof.set)
            if not proof.guarantees and not proof.step_guarantees:
                raise ValueError("it names no guarantee")
            if all(control.proof != name for control in proofs.controls.values()):
                raise ValueError("it has no control, so nothing shows that it can fail")
    for name, control in proofs.controls.items():
        with blame(path, f"controls.{name}", MANUAL):
            look_up("proof", control.proof, proofs.proofs)
            verify_values(entries, control.set)
            if not control.set and not control.without:
                raise ValueError("it changes nothing: give it `set` or `without`")
    for name, search in proofs.searches.items():
        with blame(path, f"searches.{name}", MANUAL):
            if look_up("module", search.module, proofs.modules).free:
                raise ValueError("its module has free constants, so TLC cannot run it")
            look_up("model", search.model, entries.models)
            verify_values(entries, search.set)
    return proofs


def path_of(system: str) -> Path:
    return resources.root() / "models" / system / "proofs.toml"
