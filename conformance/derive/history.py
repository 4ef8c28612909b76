"""The score of docs/history.md, from the list of PostgreSQL's fixes in docs/data/history.toml."""

import tomllib
from collections.abc import Iterator, Sequence

import msgspec

from derive.text import DOCS, Derived, code, table
from pgtla.catalogue.reader import blame
from pgtla.catalogue.schema import Entry

DATA = DOCS / "data" / "history.toml"
_OF_DATA = ("loss", "duplicate")


class Shown(Entry, frozen=True):
    """`pgtla run` rejects it on `buggy` and accepts it on `fixed`."""

    run: str  # a scenario, or the path of an episode from the top of the checkout
    buggy: str
    fixed: str
    reason: str  # words that tell this bug's rejection from any other


class Fix(Entry, frozen=True):
    date: str
    area: str
    harm: str
    schedule: str
    fixed_in: str
    model: str = ""
    shown: Shown | None = None
    no_model: str = ""  # why: a key of the reasons
    differs: str = ""  # how the model or what is shown departs from the commit message

    def __post_init__(self) -> None:
        if bool(self.model) == bool(self.no_model):
            raise ValueError("give either `model` or `no_model`")


class History(Entry, frozen=True):
    reasons: dict[str, str]
    fixes: dict[str, Fix]

    def __post_init__(self) -> None:
        if odd := {each.no_model for each in self.fixes.values() if not each.model} ^ {
            *self.reasons
        }:
            raise ValueError(f"each reason is both given and used, but not {sorted(odd)}")


def load() -> History:
    with blame(DATA, manual="docs/history.md"):
        return msgspec.convert(tomllib.loads(DATA.read_text(encoding="utf-8")), History)


def tables() -> Iterator[Derived]:
    history, page = load(), DOCS / "history.md"
    fixes = list(history.fixes.values())
    of_data = [each for each in fixes if each.harm in _OF_DATA]
    score = [["All", *_counts(fixes)], ["Those that lose or repeat data", *_counts(of_data)]]
    yield Derived(page, table(["Fixes", "Listed", "Modelled", "Shown"], score), "score")

    reached = (
        [commit, fix.harm, code([fix.model]) if fix.model else "", _shown(fix.shown)]
        for commit, fix in history.fixes.items()
        if fix.model or fix.shown
    )
    yield Derived(page, table(["Fix", "Harm", "Model", "Shown by"], reached), "reached")

    notes = ([commit, fix.differs] for commit, fix in history.fixes.items() if fix.differs)
    yield Derived(
        page, table(["Fix", "How ours differs from the commit message"], notes), "differs"
    )

    rest = (
        [words, ", ".join(commit for commit, fix in history.fixes.items() if fix.no_model == key)]
        for key, words in history.reasons.items()
    )
    yield Derived(page, table(["Why there is no model", "Fixes"], rest), "unreached")


def _counts(fixes: Sequence[Fix]) -> list[str]:
    modelled = sum(bool(each.model) for each in fixes)
    return [str(len(fixes)), str(modelled), str(sum(bool(each.shown) for each in fixes))]


def _shown(shown: Shown | None) -> str:
    if shown is None:
        return ""
    is_episode = shown.run.startswith("docs/")
    name = f"[an episode]({shown.run.removeprefix('docs/')})" if is_episode else code([shown.run])
    return f"{name}: {shown.buggy}, {shown.fixed}"
