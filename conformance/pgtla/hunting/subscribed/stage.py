"""Play an episode on a publisher and a subscriber, judge it, and write it down as Perl."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar

from msgspec.structs import replace
from psycopg import errors, sql

from pgtla.hunting import crashes, perl
from pgtla.hunting.episode import ALL, Episode, Flaw, Place, Step
from pgtla.hunting.judgement import Judgement, Kind, Violation
from pgtla.hunting.sessions import Server
from pgtla.hunting.stage import Props, Stage, Unjudged
from pgtla.hunting.subscribed import statements, witness, workers
from pgtla.hunting.subscribed.moves import CONNINFO, SUBSCRIBER
from pgtla.scenarios.outcome import Check
from pgtla.servers.cluster import Settings

W = TypeVar("W", bound=witness.Witness)

VICTIMS = {
    "restart-apply": workers.pids_of(workers.APPLY),
    "end-sync": workers.pids_of(workers.SYNC),
    "cut": "SELECT active_pid FROM pg_replication_slots WHERE active AND slot_type = 'logical'",
}
"""The faults that terminate processes. The others here are `crash`, `restart` and `freeze`."""

_FROZEN = ("walwriter", "background writer")
_DROP_SLOTS = "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots"


class Leftovers(NamedTuple):
    """What must be gone in the end, and the query that lists it on the publisher or not."""

    what: str
    on_publisher: bool
    query: str


class SubscribedStage(Stage[Episode], Generic[W]):
    settings: ClassVar[Mapping[str, Settings]]  # the publisher's first
    flush: ClassVar[str]
    contract: ClassVar[str]
    kinds: ClassVar[Mapping[str, Kind]]  # by the guard that rejects a trace, if it is no loss
    leftovers: ClassVar[Leftovers]
    template: ClassVar[Path] = Path(__file__).with_name("subscribed.pl.jinja")  # or an extension
    promise: ClassVar[str]  # what a test is about, if its episode does not say

    witness: W

    def __init__(self, props: Props) -> None:
        super().__init__(props)
        self._frozen = ExitStack()

    @abstractmethod
    def prepare(self, episode: Episode, tables: Sequence[str]) -> W:
        """Do what is left after the setup, and make the witness."""

    def start(self, episode: Episode) -> list[Server]:
        # A session gives up on a lock before the deadlock detector would look.
        patience = "100ms" if self.props.hurried else "900ms"
        cluster = self.props.sandbox.cluster
        return [Server(cluster(name, each), patience) for name, each in self.settings.items()]

    def clear(self) -> None:
        publisher, subscriber = self.servers
        for server in (publisher, subscriber):
            server.end_sessions()
        if subscriber.rows("SELECT FROM pg_subscription"):
            alter = "ALTER SUBSCRIPTION sub"
            subscriber.rows(
                f"{alter} DISABLE; {alter} SET (slot_name = NONE); DROP SUBSCRIPTION sub"
            )
        for server in (publisher, subscriber):
            server.roll_back_prepared()
            server.empty()
        workers.terminate(publisher, "SELECT pid FROM pg_stat_replication")
        publisher.rows(_DROP_SLOTS)
        publisher.rows("DROP PUBLICATION IF EXISTS pub")

    def act(self, episode: Episode, judgement: Judgement) -> None:
        tables = self._tables(episode)
        self.publisher, self.subscriber = self.servers
        self.judgement, self.script = judgement, perl.Script()
        self._picture: list[str] = []
        for server in self.servers:
            server.configure(episode.settings.get(server.cluster.name, {}))
            server.set_up(episode)
            if any(step.do == "crash" for step in episode.step):
                server.rows("CHECKPOINT")  # or recovery would go through earlier episodes
        self.witness = self.prepare(episode, tables)
        self.witness.hear_publisher("")
        judgement.tap = partial(self._test, episode, tables, self.script, judgement)

        with closing(self._frozen):
            try:
                for index, step in enumerate(episode.step):
                    judgement.story.append(f"{index + 1}. {step}")
                    if step.do:
                        self.do(step.do, step.on)
                    else:
                        self.run(step, ("step", index))
                    self.script.add("settle();", "")
                    self.settle()
                    self._tell(step.do or step.sql[-1])
                self.let_go()
                self.witness.require_owed()
            except Unjudged as doubt:
                judgement.doubt = doubt
                self._judge_trace(None)
                return
        self._judge()

    @property
    def workers(self) -> workers.Workers:
        return workers.Workers(self.publisher, self.subscriber, self.flush, self.props.stop)

    def server(self, name: str) -> Server:
        return self.subscriber if name == SUBSCRIBER else self.publisher

    def settle(self) -> None:
        self.workers.settle()
        self.witness.look()

    def do(self, fault: str, on: str) -> None:
        server = self.server(on)
        if pids := VICTIMS.get(fault):
            self.script.add(f"terminate(${on}, {perl.quoted(pids)});")
            workers.terminate(server, pids)
        elif fault == "freeze":
            self.script.add(f"freeze(${on});")
            for process in _FROZEN:
                self._frozen.enter_context(
                    server.cluster.frozen(process, self._nap(server, process))
                )
        elif fault == "crash":
            self.script.restart(on, crash=True)
            server.crash()
        else:
            self._thaw()
            self.script.restart(on, crash=False)
            server.restart()

    def run(self, step: Step, place: Place) -> None:
        """On the subscriber, a lock that is not to be had ends the step."""
        server, done = self.server(step.on), 0
        if self.witness.seen and any("slot_advance" in each for each in step.sql):
            raise Unjudged("a slot is advanced by hand")
        dsn = sql.quote(self.publisher.cluster.dsn())
        real = replace(step, sql=tuple(each.replace(CONNINFO, dsn) for each in step.sql))
        if self.props.hurried:  # dropping or creating a slot waits for open transactions
            server.session(step.session).execute("SET statement_timeout = '10s'")
        try:
            for reply in server.run(real, place):
                done += 1
                if not reply.open and server is self.subscriber:
                    self.witness.hear_subscriber(reply.statement)
                elif not reply.open and server is self.publisher:
                    self.witness.hear_publisher(reply.statement)
        except Flaw as flaw:
            is_locked = isinstance(flaw.__cause__, errors.LockNotAvailable)
            if not (is_locked and server is self.subscriber and step.session is None):
                raise
            server.session(None).rollback()
            self.judgement.story.append("   The lock is not to be had, so the step ends.")
            step = replace(step, sql=step.sql[:done])
        finally:
            if any(CONNINFO in each for each in step.sql):
                self.script.add(f"subscribe({perl.script(step.sql)});")
            elif step.sql:
                self.script.run(step)

    def other_violation(self) -> Violation | None:
        """What else a system has seen, if all that is judged here is in order."""
        return None

    def _tables(self, episode: Episode) -> list[str]:
        """Raises `Flaw` for what might rightly make the servers differ."""
        publisher, tables = next(iter(self.settings)), []
        given = [(place, text, str(place[1])) for place, text in episode.setup_of(publisher)]
        for on in episode.setup.keys() - {ALL, publisher}:
            raise Flaw(("setup", on), f"The {on} has no setup of its own.", "Make these steps.")
        for place, text in episode.statements_of_steps():
            given.append((place, text, episode.step[int(place[1])].on))
        for place, text, on in given:
            if on == ALL:
                tables.append(statements.table_of(place, text))
            else:
                statements.require_allowed(place, text, on, publisher)
        for on, settings in episode.settings.items():
            for name in settings:
                if why := statements.beyond(name):
                    cause = f"This setting cannot be judged: {why}."
                    raise Flaw(("settings", on, name), cause, "Leave it out.")
        return tables

    def _thaw(self) -> None:
        if any(each.startswith("freeze(") for each in self.script.lines):
            self.script.add("kill 'CONT', splice @frozen;")
        self._frozen.close()

    def _nap(self, server: Server, process: str) -> str:
        """The wait event in which it sleeps, whose name differs by version."""
        query = (
            "SELECT wait_event FROM pg_stat_activity"
            " WHERE backend_type = %s AND wait_event_type = 'Activity'"
        )
        return str(server.cluster.wait_until(query, [process]))

    def _tell(self, cause: str) -> None:
        before, self._picture = self._picture, self.workers.picture()
        if news := "; ".join(each for each in self._picture if each not in before):
            self.judgement.story.append(f"   Now {news}.")
        self.judgement.reached.add(re.sub(r"\d+", "", f"{before} / {cause} / {self._picture}"))

    def let_go(self) -> None:
        self._thaw()
        for name in self.settings:
            self.script.quit(name)
            self.server(name).end_sessions()
        self.publisher.roll_back_prepared()
        if self.subscriber.rows("SELECT FROM pg_subscription WHERE NOT subenabled"):
            self.subscriber.rows("ALTER SUBSCRIPTION sub ENABLE")

    def _judge(self) -> None:
        stuck = self.workers.catch_up()
        self.witness.look()
        self.witness.log("end")
        here = {name: [row.id for row in rows] for name, rows in self.witness.seen.items()}
        there = self.witness.committed
        differences = "; ".join(
            f"{name} has {sorted(rows)}, and on the publisher {sorted(there[name])}"
            for name, rows in here.items()
            if Counter(rows) != Counter(there[name])
        )
        what, on_publisher, query = self.leftovers
        left = (self.publisher if on_publisher else self.subscriber).rows(query)
        self.judgement.story += [f"In the end {differences}."] if differences else []
        self.judgement.checks += [
            Check("same rows", not differences, differences or "in every table"),
            Check("NothingLeftBehind", not left, f"{what}: {left[0][0] if left else 'none'}"),
        ]

        other = self.other_violation()
        other = stuck or other
        if differences and not other:
            other = Violation("wrong-rows", differences)
        elif left and not other:
            other = Violation("leak", f"{what} is left behind: {left[0][0]}")
        self._judge_trace(stuck)
        if any(len(set(rows)) < len(rows) for rows in here.values()) and self.judgement.violation:
            self.judgement.violation = self.judgement.violation._replace(kind="repeated")
        if self.judgement.violation and not other:
            self.judgement.tap = None  # the order of rows leaves nothing to assert
        self.judgement.violation = self.judgement.violation or other

    def _judge_trace(self, stuck: Violation | None) -> None:
        """A trace that only falls short is explained by what is `stuck`."""
        result = self.validate(self.judgement, self.contract, self.contract, self.witness.events)
        if result.verdict == "unknown" and not self.judgement.doubt:
            raise Unjudged(f"TLC gave no verdict: {result.reason}")
        if result.verdict == "rejected" and not (
            stuck and result.line == 1 + len(self.witness.events)
        ):
            kind = self.kinds.get(result.guard or "", "lost")
            self.judgement.violation = Violation(kind, result.expected or str(result.reason))

    def _test(
        self, episode: Episode, tables: list[str], script: perl.Script, judgement: Judgement
    ) -> str:
        violation = judgement.violation
        seen = f"{violation.kind}: {violation.detail.splitlines()[0]}" if violation else ""
        return perl.render(
            self.template,
            about=episode.about or seen or self.promise,
            episode=episode,
            settings={
                name: {**each, **episode.settings.get(name, {}), "log_line_prefix": "%m [%p] %b: "}
                for name, each in self.settings.items()
            },
            publisher=next(iter(self.settings)),
            gates=[*witness.gates(tables)],
            steps=script.lines,
            stage=self,
            workers=workers,
            crashed=crashes.CRASHED if violation and violation.kind == "crash" else None,
        )
