"""`pgtla validate`: is this trace a behaviour of the spec?"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from pgtla.cli.options import Jobs, Json, Settings, Timeout
from pgtla.cli.output import err, out, print_json
from pgtla.cli.pictures import Html
from pgtla.errors import PgtlaError, Status
from pgtla.pictures import destinations
from pgtla.pictures.judged import Judged
from pgtla.pictures.transcript import Transcript
from pgtla.traces import Options, Result, Validator, junit
from pgtla.traces.folders import Case, cases
from pgtla.traces.reading.source import STDIN
from pgtla.traces.refusal import printable


def validate(
    traces: Annotated[
        list[str],
        typer.Argument(
            metavar="TRACE...",
            help="JSON Lines files, server logs, or folders of logs; - is standard input.",
        ),
    ],
    spec: Annotated[
        str | None,
        typer.Option(
            "--spec",
            metavar="NAME|FILE.tla",
            help="The spec to judge by, or your own Trace module. The default is the header's, "
            "or else the contract that the events point to.",
        ),
    ] = None,
    design: Annotated[
        str | None,
        typer.Option(
            "--design", metavar="NAME|FILE.toml", help="A protocol's design, over the header's."
        ),
    ] = None,
    settings: Settings = None,
    require_end: Annotated[
        bool, typer.Option("--require-end", help="Give no verdict on a trace that has no end.")
    ] = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Wait for more lines, until the end or a rejection.")
    ] = False,
    merge: Annotated[
        bool,
        typer.Option("--merge", help="Judge PUB.log SUB.log as one trace."),
    ] = False,
    coverage: Annotated[
        bool, typer.Option("--coverage", help="Report which events and actions were exercised.")
    ] = False,
    show_state: Annotated[
        bool, typer.Option("--show-state", help="Print the spec's variables at a rejection.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option("--junit", metavar="FILE", help="Write the results there too, as JUnit XML."),
    ] = None,
    html: Html = None,
    as_json: Json = False,
    jobs: Jobs = None,
    timeout: Timeout = None,
    _no_cache: Annotated[
        bool, typer.Option("--no-cache", help="No effect: a trace's verdict is never cached.")
    ] = False,
) -> None:
    """Is this trace a behaviour of the spec?"""
    if traces.count(STDIN) > 1:
        raise PgtlaError("Standard input can be read only once.", "Give - at most once.")
    if merge and len(traces) != 2:
        raise PgtlaError(
            f"--merge takes two logs, not {len(traces)}.",
            "Give the publisher's and then the subscriber's. Join rotated logs with cat first.",
        )
    folders = {trace for trace in traces if Path(trace).is_dir()}
    if folders and (merge or follow):
        raise PgtlaError(
            f"{'--merge' if merge else '--follow'} takes files, and {min(folders)} is a folder.",
            "Leave the option out: the logs in a folder are merged as they stand.",
        )
    options = Options(
        spec=spec,
        design=design,
        settings=dict(map(_setting, settings or ())),
        require_end=require_end,
        follow=follow,
        coverage=coverage,
        timeout=timeout,
    )
    if html:
        destinations.check_file(html, destinations.HTML, inputs=traces)
    if report:
        junit.claim(report)
    results: list[tuple[Result, float]] = []
    judged = []
    with Validator(jobs) as validator:
        for case in _cases(traces, merge, spec):
            start = time.monotonic()
            with Transcript.opened() if html else nullcontext() as transcript:
                result = validator.judge_case(case, options, transcript)
                if transcript:
                    judged.append(Judged.of(result, transcript, spec))
            results.append((result, time.monotonic() - start))
            _print(result, as_json, show_state)
    of_files = [result for result, _ in results if not result.test]
    if folders:
        (err if as_json else out).print(_summary([result for result, _ in results]))
    if len(of_files) > 1 and any(r.verdict == "accepted" and not r.complete for r in of_files):
        err.print(
            "warning: Each file was judged on its own. If they are parts of a rotated log, "
            "join them, oldest first: cat OLD NEW | pgtla validate -"
        )
    if report:
        junit.write(report, results)
    if html:
        from pgtla.pictures import pages  # slow to import, and most runs do without

        destinations.write(html, pages.of_traces(judged))
    counted = [result for result, _ in results if not (result.idle and result.test)]
    raise typer.Exit(max((result.status for result in counted), default=Status.NO_VERDICT))


def _cases(traces: list[str], merge: bool, spec: str | None) -> Iterator[Case]:
    if merge:
        yield Case(tuple((trace,) for trace in traces))
        return
    for trace in traces:
        if Path(trace).is_dir():
            yield from cases(Path(trace), spec)
        else:
            yield Case(((trace,),))


def _summary(results: list[Result]) -> str:
    """A test is only as good as its worst subscription, and needs one that was not idle."""
    order = ("rejected", "unknown", "accepted", "idle")
    tests: dict[str, str] = {}
    for each in results:
        own, test = "idle" if each.idle else each.verdict, each.test or each.trace
        tests[test] = min(own, tests.get(test, own), key=order.index)
    words = ("rejected", "with no verdict", "accepted", "with nothing to judge")
    counts = Counter(tests.values())
    parts = [
        f"{counts[kind]} {word}" for kind, word in zip(order, words, strict=True) if counts[kind]
    ]
    transactions = sum(each.transactions or 0 for each in results)
    unit = next((each.counted for each in results if each.counted), "transaction")
    return f"tests: {', '.join(parts)}; {unit}s judged: {transactions:,}"


def _print(result: Result, as_json: bool, show_state: bool) -> None:
    """Warnings go to standard error, and so does a result with no verdict."""
    if as_json:
        print_json(result)
    if result.verdict == "unknown":
        (out if result.idle and result.test and not as_json else err).print(result.describe())
        return
    if not as_json:
        out.print(replace(result, warnings=()).describe(state=show_state))
    for warning in result.warnings:
        err.print(f"{printable(result.trace)}: warning: {warning}")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise PgtlaError(f"'--set {text}' gives no value.", "Write SWITCH=VALUE.")
    return name, value
