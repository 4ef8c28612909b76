"""Play an episode on a publisher and a subscriber, and gather the facts that it is judged by."""

import re
import time
from contextlib import closing, suppress
from functools import partial
from itertools import chain

from psycopg import OperationalError, errors, sql

from pgtla.audit import wal
from pgtla.audit.dsn import Dsn
from pgtla.audit.server import Server as AuditSession
from pgtla.hunting.episode import Flaw, Place, Step
from pgtla.hunting.judgement import Judgement
from pgtla.hunting.sessions import Server, execute
from pgtla.hunting.stage import Stage, Unjudged
from pgtla.servers import extension
from pgtla.servers.waiting import wait_for
from pgtla.systems.apply.applier.pair import EXTENSION
from pgtla.systems.apply.hunt import appliers, serial, steps
from pgtla.systems.apply.hunt.episode import PUBLISHER, SUBSCRIBER, ApplyEpisode
from pgtla.systems.apply.hunt.errors import LINE_PREFIX
from pgtla.systems.apply.hunt.faults import inflict
from pgtla.systems.apply.hunt.judge import Facts, Judge
from pgtla.systems.apply.hunt.promises import Promises
from pgtla.systems.apply.hunt.servers import SETTINGS
from pgtla.systems.apply.hunt.tap import Test
from pgtla.systems.apply.hunt.traits import of_step
from pgtla.systems.apply.hunt.watch import Watch, Worker

_TWIN = "serial"  # the publisher's database for serial apply
_SLOT = "pgtla_serial"
_SPINNING = 0.5  # CPU seconds, which is over ten times what a drawn episode needs
_STUCK = 3  # steps in a row after which apply fails on its data, so that it only spins

# The tags of statements that leave the subscriber's tables as they are.
_HARMLESS = re.compile(
    r"SELECT|BEGIN|START|SAVEPOINT|RELEASE|ROLLBACK|COMMIT|LOCK|CHECKPOINT|SET|RESET|SHOW"
    r"|VACUUM|ANALYZE|ALTER SUBSCRIPTION|ALTER SYSTEM"
)
# After these, what the subscriber is owed is no longer what its publication sends.
_BEYOND = re.compile(
    r"\bPUBLICATION\b|\bSKIP\s*\(|(CREATE|DROP)\s+SUBSCRIPTION|\bRENAME\b|(TACH\s+PARTITION|PARTITION\s+OF)"
    r"|replication_(origin|slot)",
    re.IGNORECASE,
)
_WAITS = re.compile(r"SET (LOCAL )?lock_timeout", re.IGNORECASE)
_DROP_SLOTS = """
SELECT CASE WHEN active THEN pg_terminate_backend(active_pid)::text
            ELSE pg_drop_replication_slot(slot_name)::text END
FROM pg_replication_slots
"""
_ORIGINS = """
SELECT subname, roident FROM pg_subscription JOIN pg_replication_origin ON roname = 'pg_' || oid
"""


class ApplyStage(Stage[ApplyEpisode]):
    def start(self, episode: ApplyEpisode) -> list[Server]:
        sandbox = self.props.sandbox
        self._variant = variant = appliers.variant_for(episode.applier)
        self._applier = appliers.OURS if variant else appliers.BUILT_IN
        ours = [extension.build(sandbox.postgres, "apply", variant)] if variant else []
        logged = {**SETTINGS[SUBSCRIBER], "log_line_prefix": LINE_PREFIX}
        logged["min_dynamic_shared_memory"] = "80MB"  # or each worker has 16 MB cleared for it
        # A hold gives up before the deadlock detector could take it for part of a cycle.
        self._publisher = Server(sandbox.cluster(PUBLISHER, SETTINGS[PUBLISHER]), "200ms")
        self._subscriber = Server(sandbox.cluster(SUBSCRIBER, logged, ours), "10ms")
        self._publisher.rows(f"CREATE DATABASE {_TWIN}")
        self._wal = AuditSession(
            "subscriber", Dsn("subscriber", self._subscriber.cluster.dsn()), 60
        )
        with closing(self._wal), wal.wal_reader(self._wal):
            pass  # it says what to do if the build lacks this
        self._subscriber.rows("CREATE EXTENSION pg_walinspect SCHEMA pg_catalog")
        if ours:
            self._subscriber.rows(f"CREATE EXTENSION {EXTENSION}")
        self._watch = Watch(self._publisher, self._subscriber, self._applier, self.props.stop)
        self._watch.cpu_limit = _SPINNING if self.props.hurried else None
        return [self._publisher, self._subscriber]

    def suits(self, episode: ApplyEpisode) -> bool:
        return appliers.variant_for(episode.applier) == self._variant

    def revive(self) -> None:
        """With its slots gone, apply is not sent again what crashed it."""
        if self._variant or not self._publisher.cluster.running:
            super().revive()
            return
        self._drop_slots()
        for core in self._subscriber.cluster.data.glob("core*"):
            core.unlink()
        self._wal.close()
        self._subscriber.restart()

    def _drop_slots(self) -> None:
        def drop() -> bool:
            with suppress(errors.ObjectInUse):
                self._publisher.rows(_DROP_SLOTS)
            return not self._publisher.rows("SELECT FROM pg_replication_slots")

        wait_for("the slots to be free", drop)

    def clear(self) -> None:
        publisher, subscriber = self.servers
        for server in self.servers:
            server.end_sessions()
        for (name,) in subscriber.rows("SELECT subname FROM pg_subscription"):
            if self._variant:
                subscriber.rows(f"SELECT {EXTENSION}.hand_back(%s, false)", name)
            alter = f"ALTER SUBSCRIPTION {name}"
            subscriber.rows(
                f"{alter} DISABLE; {alter} SET (slot_name = NONE); DROP SUBSCRIPTION {name}"
            )
        self._drop_slots()
        for server in self.servers:
            server.roll_back_prepared()
            server.empty()
        for (name,) in publisher.rows("SELECT pubname FROM pg_publication"):
            publisher.rows(f"DROP PUBLICATION {name}")
        publisher.empty(_TWIN)

    def act(self, episode: ApplyEpisode, judgement: Judgement) -> None:
        for place, statement in episode.statements_of_steps():
            if _BEYOND.search(statement):
                raise Flaw(place, "A step that changes what is subscribed cannot be judged.")
        test = Test(episode, judgement)
        judgement.tap = None if episode.applier else test.write
        start = self._set_up(episode)
        self._story, self._errors, self._skips, self._state = judgement.story, 0, 0, ""
        self._failing_steps = 0
        self._writers: set[str | None] = set()
        self._waiters: set[int] = set()
        self._promises = Promises(self._subscriber, self._watch) if episode.applier else None
        self._wrote_locally = self._has_failed = self._is_blocked = False
        locks_time_out = self._subscriber.value("SHOW lock_timeout") != "0"

        positions = []
        for index, step in enumerate(episode.step):
            is_stuck = self.props.hurried and self._failing_steps >= _STUCK
            if is_stuck and (step.on, step.session) == (PUBLISHER, None):
                break
            self._story.append(f"{index + 1}. {step}")
            test.steps.append(step)
            if self._has_failed and (step.on, step.do) == (SUBSCRIBER, "crash"):
                judgement.traits |= {"restart", "restart-then-crash"}  # an error restarts apply
            self._has_failed &= not of_step(step) & {"checkpoint", "crash"}
            if not self._take(step, ("step", index)):
                test.steps.pop()
            position, workers = self._watch.settle(locks_time_out=locks_time_out)
            positions.append(position)
            if self._promises:
                self._promises.check_cap()
            before = self._state
            self._tell(workers)
            judgement.reached |= {f"{before} / {each} / {self._state}" for each in of_step(step)}

        rolled_back, test.rollbacks = self._let_go()
        facts = self._facts(episode, judgement, start, positions)
        self._tell([])
        judge = Judge(facts, partial(self.validate, judgement, "apply-contract"))
        broken = self._promises.broken if self._promises else []
        judgement.violation = judge.violation() or next(iter(broken), None)
        judgement.doubt = Unjudged(judge.doubts[0]) if judge.doubts else None
        if judgement.violation and judgement.violation.kind == "lost":
            unscripted = {"restart": facts.errors, "rollback": rolled_back}
            judgement.traits |= {name for name, came in unscripted.items() if came}
        if not episode.applier:
            steps.validate(self._subscriber, self.props, judgement)
        test.facts = facts
        if not test.can_show():
            judgement.tap = None

    def _set_up(self, episode: ApplyEpisode) -> int:
        """Returns where the subscriber's WAL begins."""
        publisher, subscriber = self.servers
        switches = {f"{EXTENSION}.{name}": value for name, value in episode.applier.items()}
        publisher.configure(episode.settings.get(PUBLISHER, {}))
        subscriber.configure({**episode.settings.get(SUBSCRIBER, {}), **switches})
        for server in self.servers:
            server.set_up(episode)
        for name, each in episode.subscription.items():
            execute(publisher.own(), ("subscription", name, "tables"), each.publish(name))
        publisher.rows("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", _SLOT)
        connection = sql.quote(publisher.cluster.dsn())
        for name, each in episode.subscription.items():
            create = f"CREATE SUBSCRIPTION {name} CONNECTION {connection} {each.clauses(name)}"
            execute(subscriber.own(), ("subscription", name), create)
            if episode.applier:
                execute(subscriber.own(), ("applier",), f"SELECT {EXTENSION}.take_over('{name}')")
        for server in self.servers:
            if any(step.do == "crash" and step.on == server.cluster.name for step in episode.step):
                server.rows("CHECKPOINT")  # or recovery would go through earlier episodes
        self._watch.settle(locks_time_out=False)
        return subscriber.flush()

    def _take(self, step: Step, place: Place) -> bool:
        """False if it is passed over."""
        server = self._publisher if step.on == PUBLISHER else self._subscriber
        if step.do:
            if step.on == SUBSCRIBER and step.do in ("crash", "restart"):
                self._wal.close()
            inflict(step.do, server, self._applier)
            return True
        waits = self._promises and step.on == SUBSCRIBER and any(map(_WAITS.match, step.sql))
        if waits:
            self._waiters.add(server.session(step.session).info.backend_pid)
        start = time.monotonic()
        try:
            for reply in server.run(step, place):
                if step.on == SUBSCRIBER:
                    if not _HARMLESS.match(reply.tag):
                        self._writers.add(step.session)
                    if not reply.open and step.session in self._writers:
                        self._writers.remove(step.session)
                        self._wrote_locally |= reply.tag != "ROLLBACK"
        except Flaw as flaw:
            timed_out = isinstance(flaw.__cause__, errors.LockNotAvailable)
            is_victim = waits and isinstance(flaw.__cause__, errors.DeadlockDetected)
            if step.on == PUBLISHER or not (timed_out or is_victim):
                raise
            server.session(step.session).rollback()
            if self._promises and waits and timed_out and self._is_blocked:
                self._promises.check_vain_wait(time.monotonic() - start)
            self._story.append("   The lock is not to be had, so the session rolls back.")
            return False
        return True

    def _tell(self, workers: list[Worker]) -> None:
        """Add to the story what apply has come to."""
        logged = self._watch.errors()
        new, self._errors = logged[self._errors :], len(logged)
        self._has_failed |= bool(new)
        on_data = any(each.state.startswith(("23", "40", "XX")) for each in new)
        self._failing_steps = self._failing_steps + 1 if on_data else 0
        for message in {each.state: each.message for each in new}.values():
            self._story.append(f"   Apply fails: {message}.")
        skips = re.findall(r"conflict=(update|delete)_missing", self._subscriber.log())
        for what in dict.fromkeys(skips[self._skips :]):
            self._story.append(f"   Apply skips a change: it finds no row to {what}.")
        self._skips = len(skips)
        blocked = sorted(
            {"The leader" if w.is_leader else "A worker" for w in workers if w.is_blocked}
        )
        self._is_blocked = bool(blocked)
        self._story += [f"   {who} waits for a lock." for who in blocked if who not in self._state]
        waits = (f"{each.is_leader} {each.wait_event}" for each in workers)
        self._state = " ".join([*blocked, *sorted({*waits, *(each.state for each in new)})])

    def _let_go(self) -> tuple[bool, list[str]]:
        """Whether the publisher rolled anything back, and its statements for what was prepared."""
        writers, holders = (server.end_sessions() for server in self.servers)
        rollbacks = self._publisher.roll_back_prepared()
        if writers or holders or rollbacks:
            self._story.append("What is still open rolls back.")
        return bool(writers or rollbacks), rollbacks

    def _facts(
        self, episode: ApplyEpisode, judgement: Judgement, start: int, positions: list[int]
    ) -> Facts:
        publisher, subscriber = self.servers
        end = publisher.flush()
        try:
            streams = (serial.read_stream(publisher, _SLOT, name) for name in episode.subscription)
            transactions = sorted(chain.from_iterable(streams), key=lambda each: each.lsn)
            publisher.set_up(episode, _TWIN, like=SUBSCRIBER)
            measure = serial.apply_serially(publisher.own(_TWIN), transactions)
        except OperationalError:
            self._story.append("pgtla applies the stream on the publisher by SQL, which fails.")
            judgement.tap = None  # a test does not do that
            raise

        stops = {name: each.state for name, each in measure.stops.items()}
        ending = self._watch.await_end(end, episode.subscription, stops)
        if self._promises:
            ending = self._promises.check_end(end, [*episode.subscription], measure, ending)
        endings = list(wal.read_endings(self._wal, start, subscriber.flush(), lambda _: None))
        # After the WAL, so that they hold every commit that it has.
        rows = {} if ending.hang else serial.rows_of(subscriber.own())
        two_phase = any(each.options.get("two_phase") for each in episode.subscription.values())
        prepares = any("prepare" in of_step(step) for step in episode.step)
        return Facts(
            serial=measure,
            ending=ending,
            errors=self._watch.errors(),
            wal=endings,
            origins=dict(subscriber.rows(_ORIGINS)),
            rows=rows,
            positions=positions,
            wrote_locally=self._wrote_locally,
            acts_at_prepare=two_phase and prepares and SUBSCRIBER in episode.setup,
            waiters=frozenset(self._waiters),
        )
