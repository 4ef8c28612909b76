"""The entries of docs/findings.md, from each system's findings.toml."""

from collections.abc import Iterator, Sequence

from derive.text import DOCS, Derived, code, table
from pgtla import catalogue
from pgtla.catalogue import findings
from pgtla.catalogue.findings import KnownFinding, Repair
from pgtla.catalogue.switches import describe


def tables() -> Iterator[Derived]:
    page = DOCS / "findings.md"
    systems = {name: list(findings.load(name).values()) for name in catalogue.systems()}
    sections = (text for name, found in systems.items() for text in _section(name, found))
    yield Derived(page, "\n\n".join(sections), "findings")
    yield Derived(page, _hidden(systems), "hidden findings")


def _section(system: str, found: Sequence[KnownFinding]) -> Iterator[str]:
    if found:
        yield f"## {catalogue.load(system).title}"
    for group in dict.fromkeys(each.group for each in found):
        if group:
            yield f"### {group}"
        members = [each for each in found if each.group == group]
        same_versions = _is_shared([each.versions for each in members])
        same_origin = _is_shared([each.found_by for each in members])
        if same_versions:
            yield f"All were seen on {members[0].versions}."
        if same_origin and members[0].found_by != "unrecorded":
            yield f"All were first found {members[0].how_found}."
        for each in members:
            yield _entry(each, with_versions=not same_versions, with_origin=not same_origin)


def _is_shared(values: Sequence[str]) -> bool:
    return len(values) > 1 and len(set(values)) == 1


def _entry(finding: KnownFinding, *, with_versions: bool, with_origin: bool) -> str:
    others = [each for each in finding.scenarios if each != finding.name]
    name = code([finding.name, *others]) if finding.scenarios else f"{finding.name} (no scenario)"
    versions = f" ({finding.versions})" if with_versions else ""
    has_origin = with_origin and finding.found_by != "unrecorded"
    evidence = [
        f"Model: {code(finding.models[:1])}." if finding.models else "",
        f"Control: {finding.control}." if finding.control else "",
        f"Found {finding.how_found}." if has_origin else "",
        finding.history,
    ]
    lines = [
        f"**{name}**{versions}. {finding.schedule}",
        f"Result: {finding.result}",
        f"Repair: {_repair(finding.repair)}",
        " ".join(filter(None, evidence)),
    ]
    return "\n- ".join(filter(None, lines))


def _repair(repair: Repair) -> str:
    tried = " †" if repair.tried else ""
    if not (repair.set or repair.design):
        return (repair.words or "None is known.") + tried
    named = f"`{describe(repair.set)}`" if repair.set else f"Design `{repair.design}`"
    return named + tried + (f". {repair.words}" if repair.words else "")


def _hidden(systems: dict[str, list[KnownFinding]]) -> str:
    """Only where the review says `holds`: the rest are in guarantees that it breaks anyway."""
    rows = []
    for system, found in systems.items():
        designs = catalogue.load(system).designs
        for each in found:
            held = {
                name: kept
                for name in each.designs
                if (kept := [one for one in each.breaks if one not in designs[name].breaks])
            }
            if held:
                kept = list(dict.fromkeys(one for ones in held.values() for one in ones))
                rows.append([code(held), code(kept), each.hidden_by, code([each.name])])
    return table(["Design", "Keeps", "Assuming that", "Or else"], rows)
