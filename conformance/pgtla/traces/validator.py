"""From a trace to its verdict."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self, TypedDict, Unpack

from msgspec.structs import replace

from pgtla.catalogue import Value
from pgtla.errors import PgtlaError
from pgtla.traces import choice, folders, plan, reading, verdicts
from pgtla.traces.choice import Configured
from pgtla.traces.deadline import Deadline
from pgtla.traces.encoding import Encoder
from pgtla.traces.folders import Case, Idle
from pgtla.traces.formats import Format
from pgtla.traces.reading.framing import Events, Header, split_header
from pgtla.traces.reading.journal import Journal
from pgtla.traces.reading.merging import merged
from pgtla.traces.reply import Reply
from pgtla.traces.result import Result
from pgtla.traces.sorting import Sorter
from pgtla.traces.stepper import Stepper

StrPath = str | os.PathLike[str]

_BATCH = 1000
_BATCH_CHARACTERS = 1 << 20


class Options(TypedDict, total=False):
    """The options of `pgtla validate`, by the same names. `settings` is --set."""

    spec: StrPath | None
    design: str | None
    settings: Mapping[str, Value]
    require_end: bool
    follow: bool
    coverage: bool
    timeout: float | None


class Validator:
    """Validates one trace after another in one JVM, which starts when it is first needed.

    Bad input raises nothing: whatever prevents a verdict gives a result that is "unknown".
    """

    def __init__(self, jobs: int | None = None) -> None:
        self._jobs = jobs
        self._stepper: Stepper | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the JVM. Another starts if there are more traces."""
        stepper, self._stepper = self._stepper, None
        if stepper:
            stepper.close()

    def validate(self, trace: StrPath, **options: Unpack[Options]) -> Result:
        """Judge a file, or standard input for "-"."""
        return self.judge([os.fspath(trace)], options)

    def validate_merged(
        self, publisher: StrPath, subscriber: StrPath, **options: Unpack[Options]
    ) -> Result:
        """Judge the logs of two servers as one trace, as --merge does."""
        return self.judge([os.fspath(publisher), os.fspath(subscriber)], options)

    def validate_folder(self, folder: StrPath, **options: Unpack[Options]) -> list[Result]:
        """Judge a folder of server logs: one result for each subscription in each test."""
        try:
            cases = list(folders.cases(Path(folder), options.get("spec")))
        except PgtlaError as error:
            return [verdicts.unknown(_blank(os.fspath(folder)), error)]
        return [self.judge_case(case, options) for case in cases]

    def judge(
        self, paths: Sequence[str], options: Options, journal: Journal | None = None
    ) -> Result:
        """Judge a trace that is in one file or two. A new `journal` is told of all that is read."""
        return self.judge_case(Case(tuple((path,) for path in paths)), options, journal)

    def judge_case(self, case: Case, options: Options, journal: Journal | None = None) -> Result:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"there is no option {', '.join(sorted(unknown))}")
        deadline, journal = Deadline(options.get("timeout")), journal or Journal()
        paths = [path for log in case.logs for path in log]
        result = _blank(paths[-1])
        try:
            if case.obstacle:
                raise case.obstacle
            sorter = _sorter(case, options)
            result = self._judge_each(result, case, sorter, options, journal, deadline)
            if result.verdict != "accepted" and result.line and not options.get("follow"):
                for path in paths:
                    reading.check_unpacked(path, deadline)
            if result.verdict == "accepted":
                _check_worth(result, options, sorter.is_sorted or bool(case.test))
        except Idle as error:
            result = verdicts.idle(result, error.cause, error.next_step)
        except PgtlaError as error:
            blank = replace(_blank(result.trace), spec=result.spec, design=result.design)
            result = verdicts.unknown(result if result.verdict == "accepted" else blank, error)
        if case.test:
            result = replace(result, test=case.test)
        if case.subscription:
            result = replace(result, subscription=case.subscription, subscription_name=case.name)
        return verdicts.in_users_terms(result, journal, paths)

    def _judge_each(
        self,
        blank: Result,
        case: Case,
        sorter: Sorter,
        options: Options,
        journal: Journal,
        deadline: Deadline,
    ) -> Result:
        """Judge the first subscription as it is read, and then those that were set aside."""
        follow = options.get("follow", False)

        def others(validator: Validator) -> list[Result]:
            return [
                sorter.about(who, validator._judge(blank, logs, sorter, options, deadline))
                for who, logs in sorter.set_aside()
            ]

        with ExitStack() as stack:
            logs: list[Events] = [
                stack.enter_context(
                    closing(reading.events(log, journal, deadline, follow=follow, sieve=sorter))
                )
                for log in case.logs
            ]
            logs = sorter.in_turn(logs)
            if follow:  # this JVM is in the middle of a trace, so the others need another
                helper = stack.enter_context(Validator(self._jobs))
                logs[-1] = _until_fault(logs[-1], sorter, lambda: others(helper))
            first = self._judge(blank, logs, sorter, options, deadline)
        if first.verdict == "unknown" and not first.line:  # it would be so of any
            return sorter.about(sorter.first, first)
        results = [sorter.about(sorter.first, first), *others(self)]
        whole = verdicts.of_all(results)
        if whole.verdict == "accepted" and whole.subscriptions:
            return replace(whole, events=whole.events - sorter.copies)
        return whole

    def _judge(
        self,
        result: Result,
        logs: Sequence[Events],
        sorter: Sorter,
        options: Options,
        deadline: Deadline,
    ) -> Result:
        """Judge the events of one subscription, or of a trace that names none."""
        coverage = options.get("coverage", False)
        try:
            form, header, events = _open(logs, sorter)
            result = replace(result, spec=form.name, transactions=0 if form.transactions else None)
            configured = choice.configure(
                form, header, options.get("design"), options.get("settings") or {}
            )
            defaults = plan.defaults(configured)
            configured = replace(configured, constants=configured.constants | defaults)
            result = replace(result, design=configured.design, defaults=defaults or None)
            result = replace(result, settings=configured.settings)
            reply, refusal = self._step(configured, coverage, events, deadline)
            result = verdicts.with_counts(result, reply, form, header)
            result = verdicts.judged(result, reply, form, coverage)
            if refusal and result.verdict == "accepted":  # a rejection comes before that line
                raise refusal
        except PgtlaError as error:
            return verdicts.unknown(result, error)
        return result

    def _step(
        self, configured: Configured, coverage: bool, events: Events, deadline: Deadline
    ) -> tuple[Reply, PgtlaError | None]:
        """The stepper's reply, and the error that stopped the reading early, if one did."""
        self._stepper = stepper = self._stepper or Stepper(self._jobs)
        try:
            stepper.begin(plan.of(configured, coverage), deadline)
            encoder = Encoder(configured.format)
            refusal = _feed(stepper, encoder, events)
            return encoder.decode(stepper.finish()), refusal
        except BaseException:
            self.close()
            raise


def _blank(trace: str) -> Result:
    return Result(trace, "unknown", events=0, complete=False, transactions=0)


def _sorter(case: Case, options: Options) -> Sorter:
    spec = options.get("spec")
    form = None if spec is None else choice.named(os.fspath(spec))
    if len(case.logs) == 1:
        return Sorter(form, only=case.subscription)
    if options.get("follow"):
        raise PgtlaError(
            "--merge reads the first log to its end, so it cannot go with --follow.",
            "Merge the logs once the run is over.",
        )
    return Sorter(choice.for_merging(form), only=case.subscription, is_merging=True)


def _open(logs: Sequence[Events], sorter: Sorter) -> tuple[Format, Header, Events]:
    """The format of a trace, which is in one log or two; its header; and its events."""
    if len(logs) == 2:
        form = sorter.format
        assert form
        both = merged(logs[0], logs[1], form.name, form.merge, lambda: sorter.is_sorted)
        return form, *split_header(both)
    header, events = split_header(logs[0])
    if (form := sorter.format) is None:
        form, events = choice.of_trace(header, events)
        sorter.settle_on(form)
    return form, header, events


def _check_worth(result: Result, options: Options, needs_transactions: bool) -> None:
    """Raise if a trace that broke no rule is still no pass."""
    if needs_transactions and result.transactions == 0:
        raise Idle(
            f"There is no {result.counted} to judge."
            if result.counted
            else "Apply committed no transaction, so there is none to judge.",
            "If this is a publisher's log, give the folder that has its subscriber's too.",
        )
    if options.get("require_end") and not result.complete:
        raise PgtlaError(
            "The trace has no end, which --require-end asks for. So far it is accepted.",
            'Record {"event":"end"} once the system is idle and has caught up.',
        )


def _until_fault(events: Events, sorter: Sorter, others: Callable[[], list[Result]]) -> Events:
    """Stop following once another subscription has a fault. They get a tenth of the time."""
    judged, due = 0, 0.0
    for event in events:
        if event is None and sorter.events_aside > judged and (start := time.monotonic()) > due:
            judged = sorter.events_aside
            if any(each.verdict != "accepted" for each in others()):
                return
            due = start + 10 * min(time.monotonic() - start, 1.0)
        yield event


def _feed(stepper: Stepper, encoder: Encoder, events: Events) -> PgtlaError | None:
    """Send events until there is a verdict, they run out, or one cannot be read."""
    while not stepper.has_verdict:
        batch: list[str] = []
        try:
            more = _fill(batch, encoder, events)
        except PgtlaError as error:
            stepper.send(batch)
            return error
        stepper.send(batch)
        if not more:
            break
    return None


def _fill(batch: list[str], encoder: Encoder, events: Events) -> bool:
    """Add events until the batch is full or the input pauses. Says whether more may come."""
    room = _BATCH_CHARACTERS
    for event in events:
        if event is None:
            return True
        batch.append(encoded := encoder.encode(*event))
        room -= len(encoded)
        if len(batch) == _BATCH or room < 0:
            return True
    return False


def validate(trace: StrPath, **options: Unpack[Options]) -> Result:
    """Judge one trace in a JVM of its own. For several, a `Validator` is quicker."""
    with Validator() as validator:
        return validator.validate(trace, **options)
