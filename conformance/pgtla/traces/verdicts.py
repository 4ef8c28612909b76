"""What the stepper's reply means for the user."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from pgtla.errors import PgtlaError
from pgtla.traces.formats import Format
from pgtla.traces.reading.framing import END, Header
from pgtla.traces.reading.journal import Journal, name_of
from pgtla.traces.refusal import Refusal, printable
from pgtla.traces.reply import Rejection, Reply
from pgtla.traces.result import Coverage, EarlierLine, Fact, Result


def with_counts(result: Result, reply: Reply, form: Format, header: Header) -> Result:
    """The result, with how much of the trace was judged."""
    events = sum(reply.counts.values()) + bool(header.line)
    return replace(
        result,
        events=events,
        complete=bool(reply.counts.get(END)),
        transactions=reply.transactions if form.transactions else None,
        counted=form.transactions.called if form.transactions else None,
    )


def judged(result: Result, reply: Reply, form: Format, coverage: bool) -> Result:
    """The result, accepted or rejected. Raises `PgtlaError` if the reply is neither."""
    if reply.outcome not in ("accepted", "rejected"):
        raise _no_verdict(reply, form)
    if coverage:
        events = {name: reply.counts[name] for name in form.events}
        result = replace(result, coverage=Coverage(events, reply.actions))
    if reply.rejection is None:
        return replace(result, verdict="accepted")
    return _rejected(result, reply.line, reply.rejection, form)


def of_all(results: Sequence[Result]) -> Result:
    """One result for a trace, from one for each of its subscriptions. The first fault counts."""
    if len(results) == 1:
        return results[0]
    faults = [each for each in results if each.verdict != "accepted"]
    chosen = min(faults, key=lambda each: each.line or math.inf) if faults else None
    covered = [each.coverage for each in results if each.coverage]
    return replace(
        chosen or replace(results[0], subscription=None, subscription_name=None),
        events=sum(each.events for each in results),
        complete=all(each.complete for each in results),
        transactions=results[0].transactions
        if results[0].transactions is None
        else sum(each.transactions or 0 for each in results),
        subscriptions=len(results),
        coverage=Coverage(
            {name: sum(each.events[name] for each in covered) for name in covered[0].events},
            {name: any(each.actions.get(name) for each in covered) for name in covered[0].actions},
        )
        if covered
        else None,
    )


def idle(result: Result, reason: str, next_step: str) -> Result:
    """The result for what broke no rule only because nothing happened."""
    return replace(unknown(result, PgtlaError(reason, next_step)), idle=True, transactions=0)


def unknown(result: Result, error: PgtlaError) -> Result:
    """The result, with no verdict because of `error`."""
    return replace(
        result,
        verdict="unknown",
        line=(error.line or None) if isinstance(error, Refusal) else None,
        reason=error.cause,
        next_step=error.next_step,
    )


def in_users_terms(result: Result, journal: Journal, paths: Sequence[str]) -> Result:
    """The result with each line as it is numbered in its own file, and safe to print."""
    read = journal.files  # with rotation, more than were named; after an early error, fewer
    files = read if len(read) > len(paths) else list(map(name_of, paths))
    trace, line = journal.locate(result.line) if result.line else ((read or files)[-1], None)

    def text(words: str) -> str:
        return "\n".join(map(printable, journal.translate(words, trace).split("\n")))

    def optional(words: str | None) -> str | None:
        return None if words is None else text(words)

    def place(number: int) -> tuple[int, str | None]:
        file, own = journal.locate(number)
        return own, None if file == trace else file

    def fact(old: Fact) -> Fact:
        since, file = place(old.since) if old.since else (None, None)
        return Fact(text(old.expression), text(old.value), old.partial, since, file)

    def earlier(old: EarlierLine) -> EarlierLine:
        own, file = place(old.line)
        return EarlierLine(own, text(old.event), file)

    return replace(
        result,
        trace=trace,
        line=line,
        reason=optional(result.reason),
        next_step=optional(result.next_step),
        event=optional(result.event),
        expected=optional(result.expected),
        failure=optional(result.failure),
        values=tuple(map(fact, result.values)),
        earlier=tuple(map(earlier, result.earlier)),
        state=result.state and {name: text(value) for name, value in result.state.items()},
        warnings=tuple(map(text, journal.warnings(up_to=result.line))),
        files=tuple(files) if len(files) > 1 else (),
    )


def _rejected(result: Result, line: int, rejection: Rejection, form: Format) -> Result:
    if rejection.guard in form.worded:
        rejection = replace(rejection, formula=rejection.guard, needs="", values=())
    event, expected = rejection.event, rejection.expected
    failure = f"{rejection.formula} is false ({rejection.place})"
    if rejection.needs not in ("", rejection.formula):
        failure += f": it needs {rejection.needs}"
    values = tuple(replace(fact, since=fact.since or None) for fact in rejection.values)
    evidence = f"{failure}, but {'; '.join(map(str, values))}" if values else failure
    if rejection.guard in form.refuse:
        raise Refusal(
            line,
            f"{event} is not well formed here: {expected or evidence}.",
            "Check the order of the lines, and that they all come from one run.",
        )
    return replace(
        result,
        verdict="rejected",
        line=line,
        reason=f"{event}: {expected}; {evidence}" if expected else f"{event}: {evidence}",
        event=event,
        guard=rejection.guard,
        expected=expected or None,
        failure=failure,
        place=rejection.place,
        values=values,
        earlier=tuple(EarlierLine(*each) for each in rejection.earlier.items()),
        state=rejection.state,
    )


def _no_verdict(reply: Reply, form: Format) -> PgtlaError:
    if reply.outcome == "unloadable":
        return PgtlaError(
            f"TLC cannot load {form.module}:\n{reply.message}",
            f"Correct the module, or the format {form.name} that names it.",
        )
    if reply.outcome == "too-many-states":
        return Refusal(
            reply.line,
            f"The trace fits more than {form.max_states:,} states of the spec at once.",
            f"Log more of the steps, or raise max_states in the format {form.name}.",
        )
    return Refusal(
        reply.line,
        f"TLC cannot evaluate {form.module}:\n{reply.message}",
        "If the line's values are in range, correct the module.",
    )
