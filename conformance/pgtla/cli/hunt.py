"""`pgtla hunt`: look for bugs that nobody scripted, and print each that is distinct."""

import os
import secrets
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from pgtla.checking.shards import Shard
from pgtla.cli.options import BinDir, Jobs, Json, Out, Settings, Version, above_zero
from pgtla.cli.output import err, out, print_error, print_json
from pgtla.cli.progress import Progress
from pgtla.errors import PgtlaError, unknown_name
from pgtla.resources import run_dir

if TYPE_CHECKING:  # the database driver is slow to import, and most commands do without it
    from pgtla.hunting.findings import Finding
    from pgtla.hunting.hunter import Hunt, Summary

_STYLES = {"unrefuted": "green", "rejected": "red", "unknown": "yellow"}


def hunt(
    systems: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SYSTEM...]", help="The default is all, in turn."),
    ] = None,
    version: Version = None,
    bin_dir: BinDir = None,
    minutes: Annotated[
        float,
        typer.Option(
            "--minutes",
            metavar="N",
            callback=lambda minutes: above_zero(minutes, "minutes"),
            help="Begin no episode after this; 10 by default.",
        ),
    ] = 10,
    episodes: Annotated[
        int | None, typer.Option("--episodes", min=1, metavar="N", help="Nor after this many.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option("--seed", min=0, metavar="N", help="The default is a random one.")
    ] = None,
    shard: Annotated[
        str,
        typer.Option("--shard", metavar="K/N", help="Draw other episodes than the other shares."),
    ] = "1/1",
    without: Annotated[
        list[str] | None,
        typer.Option("--without", metavar="FEATURE,...", help="Leave these out of every episode."),
    ] = None,
    design: Annotated[
        str | None,
        typer.Option("--design", metavar="NAME", help="Hunt our applier, with this design."),
    ] = None,
    settings: Settings = None,
    list_features: Annotated[
        bool, typer.Option("--list", help="List the features, and play nothing.")
    ] = False,
    allow_known: Annotated[
        bool, typer.Option("--allow-known", help="Exit 0 if every finding is a known one.")
    ] = False,
    output: Out = None,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Play random episodes on an unmodified build. Shrink each that fails, and write a test."""
    from pgtla.hunting import game
    from pgtla.hunting.hunter import Hunt, Plan
    from pgtla.servers.postgres import find

    games = [game.named(each) for each in dict.fromkeys(systems or game.games())]
    if design or settings:
        games = [each.under(design or "safe", settings or ()) for each in games]
    features = [(each.system, *entry) for each in games for entry in each.features.items()]
    if list_features:
        for system, name, feature in features:
            if as_json:
                print_json({"system": system, "name": name, "about": feature.about})
            else:
                out.print(f"{system:10}{name:20}{feature.about}")
        return
    left_out = {name.strip() for text in without or () for name in text.split(",")} - {""}
    for name in sorted(left_out - (known := {name for _, name, _ in features})):
        error = unknown_name("feature", name, sorted(known))
        raise PgtlaError(error.cause, error.next_step.replace("pgtla list", "pgtla hunt --list"))
    share, postgres = Shard.parse(shard), find(version, bin_dir)
    for each in [each for each in games if postgres.major < each.since]:
        needs = f"needs PostgreSQL {each.since} or later"
        if systems:
            raise PgtlaError(f"A hunt of {each.system} {needs}.", "Choose one with --pg.")
        err.print(f"The hunt leaves out {each.system}, which {needs}.")
        games.remove(each)
    plan = Plan(
        games,
        postgres,
        run_dir("hunt", output),
        seconds=60 * minutes,
        episodes=episodes,
        seed=secrets.randbelow(10**6) if seed is None else seed,
        shard=share,
        jobs=jobs or os.cpu_count() or 1,
        without=left_out,
        allow_known=allow_known,
    )

    err.print(f"Hunting on PostgreSQL {plan.postgres.version}, with --seed {plan.seed}.")
    hunting = Hunt(plan, print_json if as_json else _print_finding)
    try:
        with _Progress(hunting).shown():
            hunting.run()
    finally:
        summary = hunting.summary()
        if as_json:
            print_json(summary)
        else:
            _print_summary(summary, hunting.doubts)
    if summary.unjudged_systems:
        cause = hunting.doubts[-1] if hunting.doubts else "It ended too soon."
        if summary.fell_short > summary.unjudged:
            cause = hunting.last_shortfall
        systems_named = " and ".join(summary.unjudged_systems)
        advice = f"See the episodes in {plan.folder}, or allow more --minutes."
        print_error(PgtlaError(f"Too few episodes of {systems_named} were judged. {cause}", advice))
    raise typer.Exit(summary.status(allow_known=allow_known))


class _Progress(Progress):
    def __init__(self, hunting: "Hunt") -> None:
        super().__init__()
        self._hunt = hunting

    def _lines(self, older_than: float) -> Text:
        hunt = self._hunt
        counts = (
            f"episodes {hunt.played}, not judged {len(hunt.doubts)}, found {len(hunt.findings)}"
        )
        shrinking = "".join(f", shrinking one {kind}" for kind in hunt.shrinking)
        return Text(f"...   {hunt.seconds:.0f} s: {counts}{shrinking}", style="dim")


def _print_finding(finding: "Finding") -> None:
    known = f"known as {finding.known}" if finding.known else "not a known finding"
    met = f"met in episode {finding.episodes}, after {finding.seconds:.0f} s"
    if finding.from_seed:
        met += f", from the seed {finding.from_seed}"
    out.print(Text.assemble("\n", (finding.kind, "bold red"), f", {known}; {met}"))
    for line in (*finding.story, f"Result: {finding.detail}"):
        out.print(f"  {line}")
    unshrunk = "" if finding.shrunk else ", and was not shrunk to the end"
    out.print(f"  It came again in {finding.repeats} of {finding.tries} tries{unshrunk}.")
    out.print(f"  episode {finding.episode}")
    if finding.tap:
        out.print(f"  test {finding.tap}")
    else:
        out.print("  It has no test, for want of rows or errors to assert on; see docs/hunt.md.")


def _print_summary(summary: "Summary", doubts: list[str]) -> None:
    out.print()
    for cause, count in Counter(doubts).most_common(3):
        out.print(f"{count} x {cause}", style="dim")
    for known, kinds in summary.symptoms.items():
        if len(kinds) > 1:
            out.print(f"{known} showed as {', '.join(kinds)}.")
    if summary.stepped:
        out.print(f"Episodes validated step by step: {summary.stepped}.")
    if summary.disagreements:
        out.print(
            f"In {summary.disagreements} of them the spec and the server disagree, which is "
            f"no finding. See {Path(summary.folder, 'disagreement-1', 'steps.txt')}.",
            style="yellow",
        )
    counts = (
        f"; episodes {summary.episodes}, not judged {summary.unjudged}, "
        f"{f'fell short {summary.fell_short}, ' if summary.fell_short else ''}"
        f"findings {summary.findings}, not known {summary.unlabelled}; in {summary.folder}"
    )
    out.print(Text.assemble((summary.verdict, f"bold {_STYLES[summary.verdict]}"), counts))
