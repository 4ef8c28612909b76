"""docs/figures.md, from the measurements in docs/data/figures: a TOML file for each section."""

import tomllib
from collections.abc import Iterator

import msgspec

from derive.text import DOCS, Derived, table
from pgtla.catalogue.reader import blame
from pgtla.catalogue.schema import Entry

Cell = str | int | float


class Measurement(Entry, frozen=True):
    """A table of figures. `method` goes above it and `notes` below, both in Markdown.

    A small result needs no table, and is told in `method`. A `plot` takes the table's place.
    """

    method: str  # the command, and the machine if it is not the page's
    heads: tuple[str, ...] = ()
    rows: tuple[list[Cell], ...] = ()  # a float is shown to two places, and a string as it is
    commit: str = ""  # at which it was measured, if the code has changed since
    notes: str = ""
    plot: str = ""  # the name of one that benchmarks.plots.recorded draws
    caption: str = ""  # what that shows

    def __post_init__(self) -> None:
        if any(len(row) != len(self.heads) for row in self.rows):
            raise ValueError("each row needs one cell for each head")


class Section(Entry, frozen=True):
    title: str
    place: int  # sections stand in this order
    tables: dict[str, Measurement]


def load(name: str) -> Section:
    path = DOCS / "data" / "figures" / f"{name}.toml"
    with blame(path, manual="docs/extending.md"):
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8")), Section)


def page() -> Iterator[Derived]:
    sections = {path.stem: load(path.stem) for path in sorted(DOCS.glob("data/figures/*.toml"))}
    in_order = sorted(sections, key=lambda name: sections[name].place)
    paragraphs = (text.strip() for name in in_order for text in _paragraphs(name, sections[name]))
    yield Derived(DOCS / "figures.md", "\n\n".join(filter(None, paragraphs)), "figures")


def _paragraphs(name: str, section: Section) -> Iterator[str]:
    yield f"## {section.title}"
    for each in section.tables.values():
        yield each.method.strip() + (f" Measured at {each.commit}." if each.commit else "")
        if each.plot:
            yield f"![{each.caption}](plots/{each.plot}.svg)"
            yield f"[The plot's numbers](data/figures/{name}.toml). {each.notes}"
        else:
            if each.rows:
                yield table(each.heads, ([*map(_shown, row)] for row in each.rows))
            yield each.notes


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:.2f}" if isinstance(cell, float) else f"{cell:,}"
