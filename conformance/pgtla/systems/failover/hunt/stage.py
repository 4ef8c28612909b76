"""A primary, its standby and a subscriber, set up for failover as PostgreSQL's manual says."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import ClassVar

from psycopg import errors, sql

from pgtla.errors import PgtlaError
from pgtla.hunting.episode import Episode, Flaw, Place, Step
from pgtla.hunting.judgement import Kind, Violation
from pgtla.hunting.sessions import STILL_WAL, Server
from pgtla.hunting.stage import Unjudged
from pgtla.hunting.subscribed import workers
from pgtla.hunting.subscribed.moves import SUBSCRIBER
from pgtla.hunting.subscribed.stage import Leftovers, SubscribedStage
from pgtla.scenarios.outcome import Check
from pgtla.servers.cluster import Settings
from pgtla.servers.waiting import NeverHappened, wait_for
from pgtla.systems.failover.hunt.witness import FailoverWitness

PRIMARY, STANDBY = "primary", "standby"
SINCE = 17

_BOTH: Settings = {**STILL_WAL, "max_prepared_transactions": 10}
_CREATION_WAITS = """
SELECT true FROM pg_stat_activity
WHERE query LIKE 'CREATE_REPLICATION_SLOT%' AND wait_event = 'WaitForStandbyConfirmation'
"""
_COPIED_BEYOND = "SELECT FROM pg_subscription_rel WHERE srsublsn > %s::pg_lsn"
_ROUND_LIMIT = 5  # seconds; no verdict rests on it
_READYING_ROUNDS = 10
_COMPLAINT = r"(?:LOG|ERROR):  ((?:could not|cannot) synchronize.*)(?:\n.*DETAIL:  (.*))?"
_INVALID = """SELECT slot_name, invalidation_reason FROM pg_replication_slots
WHERE slot_name = ANY (%s) AND invalidation_reason IS NOT NULL"""
_ADVICE = (
    'Once the subscription runs, have a step { on = "standby", do = "make-ready" }. '
    'If the standby may rightly refuse, write do = "promote-if-ready".'
)


class FailoverStage(SubscribedStage[FailoverWitness]):
    """A step's primary is whichever is primary then. After a promotion there is no standby."""

    settings: ClassVar[Mapping[str, Settings]] = {
        PRIMARY: {
            **_BOTH,
            "wal_level": "logical",
            "hot_standby_feedback": True,
            "wal_keep_size": 0,
        },
        SUBSCRIBER: {**_BOTH, "wal_retrieve_retry_interval": "20ms"},
    }
    flush = "SELECT pg_logical_emit_message(false, '', '', true)"  # it takes no xid
    contract = "failover-contract"
    kinds: ClassVar[Mapping[str, Kind]] = {
        **dict.fromkeys(("NotYetApplied", "NotPreparedHere"), "repeated"),
        **dict.fromkeys(("SubscriberNotAhead", "IsCommitted"), "wrong-rows"),
    }
    leftovers = Leftovers("a prepared transaction", False, "SELECT gid FROM pg_prepared_xacts")
    template = Path(__file__).with_name("failover.pl.jinja")
    promise = "The subscriber must end with the rows of the server that is primary."

    # The test of readiness in PostgreSQL's manual, under "Logical Replication Failover".
    needed_slots = """SELECT ARRAY(SELECT subslotname::text FROM pg_subscription UNION ALL
        SELECT concat('pg_', srsubid, '_sync_', srrelid, '_', system_identifier)
        FROM pg_control_system(), pg_subscription_rel WHERE srsubstate = 'f')"""
    ready_slots = """SELECT ARRAY(SELECT slot_name::text FROM pg_replication_slots
        WHERE synced AND NOT temporary AND invalidation_reason IS NULL)"""
    # The slot sync worker's session on the primary shows when it last began a round.
    has_fetched = """SELECT count(*) > 0 FROM pg_stat_activity WHERE application_name = 'standby'
        AND query ~ 'failover' AND state = 'idle' AND query_start > %s"""
    has_synced = "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event ~* 'SlotsyncMain'"
    sync_error = (
        r"ERROR:  (cannot synchronize local slot.*|unexpected .*|could not (?:find|read).*)"
    )

    def start(self, episode: Episode) -> list[Server]:
        if self.props.sandbox.postgres.major < SINCE:
            cause = f"Failover slots came in version {SINCE}."
            raise Flaw((), cause, f"Use --pg {SINCE} or later.")
        return super().start(episode)

    def revive(self) -> None:
        for server in self.servers[:2]:
            if not server.cluster.running:
                server.restart()

    def clear(self) -> None:
        for standby in self.servers[2:]:
            self.servers.remove(standby)
            self.props.sandbox.discard(standby.cluster)
            standby.cluster.log.unlink()
        super().clear()

    def prepare(self, episode: Episode, tables: Sequence[str]) -> FailoverWitness:
        """The standby comes last, or its feedback would hold a new slot's xmin behind its own."""
        if len(tables) != 1:
            raise Flaw(("setup",), "An episode of failover has one table.")
        primary = self.publisher.cluster
        self.publisher.rows("SELECT pg_create_physical_replication_slot(%s)", STANDBY)
        primary.settings |= {"primary_slot_name": STANDBY, "synchronized_standby_slots": ""}
        standby = self.props.sandbox.standby(STANDBY, primary, synchronous=False)
        primary.configure({"synchronized_standby_slots": STANDBY})
        self._standby = Server(standby, "100ms")
        self.servers.append(self._standby)
        self._standby.configure(episode.settings.get(STANDBY, {}))
        return FailoverWitness(self.publisher, self.subscriber, tables)

    def server(self, name: str) -> Server:
        return self._standby if name == STANDBY else super().server(name)

    def settle(self) -> None:
        super().settle()
        if self._has_standby and self._standby.cluster.running:
            end = self.publisher.value(self.flush)
            replayed = "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn"
            wait_for("the standby to catch up", lambda: self._standby.value(replayed, end))

    def run(self, step: Step, place: Place) -> None:
        if step.on == STANDBY and not (self._has_standby and self._standby.cluster.running):
            self.judgement.story.append("   There is no standby running.")
            return
        watchdog = Timer(_ROUND_LIMIT, self._unblock_creation)
        watchdog.start()
        try:
            super().run(step, place)
        finally:
            watchdog.cancel()
            watchdog.join()
        if self.subscriber.rows("SELECT FROM pg_subscription WHERE NOT subfailover"):
            raise Unjudged("the subscription lacks the option failover")

    def do(self, fault: str, on: str) -> None:
        if on != STANDBY:
            super().do(fault, on)
        elif not self._has_standby or (
            fault in ("sync", "make-ready") and not self._standby.cluster.running
        ):
            self.judgement.story.append("   There is no standby running.")
        elif fault in ("sync", "make-ready"):
            self._sync() if fault == "sync" else self._make_standby_ready()
            if self._why_not_ready():
                self.judgement.story.append("   The standby is not ready yet.")
        elif fault in ("promote", "promote-if-ready"):
            self.script.quit(PRIMARY)
            self.script.add("fail_over();")
            self._fail_over(is_required=fault == "promote")
        else:
            self.script.add(f"{fault}_standby();")
            self._start_standby() if fault == "start" else self._standby.cluster.stop()

    def let_go(self) -> None:
        self.script.add("start_standby();")
        self._start_standby()
        super().let_go()

    def other_violation(self) -> Violation | None:
        error = re.search(self.sync_error, self._standby.log())
        self.judgement.checks.append(
            Check("SyncNeverFails", not error, error[1] if error else "no error")
        )
        return error and Violation("false-error", f"slot synchronisation fails: {error[1]}")

    @property
    def _has_standby(self) -> bool:
        return self.publisher is not self._standby

    def _start_standby(self) -> None:
        if not self._standby.cluster.running:
            self._standby.restart()

    def _unblock_creation(self) -> None:
        """Where failover-table-copy is repaired, CREATE SUBSCRIPTION waits for the standby."""
        if not self._standby.cluster.running and self.publisher.cluster.value(_CREATION_WAITS):
            self.judgement.story.append("   It waits for the standby, which starts again.")
            self.script.add("start_standby();")
            self._start_standby()

    def _sync(self) -> None:
        """One round. From version 19 the function goes on until every slot is ready."""
        self.script.add("sync_slots();")
        standby = self._standby
        if standby.value("SHOW sync_replication_slots") == "on":
            now = self.publisher.value("SELECT now()")

            def has_made_a_round() -> bool:
                if self.publisher.value(self.has_fetched, now):
                    return bool(standby.value(self.has_synced))
                return not standby.rows("SELECT pg_reload_conf()")  # which wakes it

            with suppress(NeverHappened):  # after an error it is away for a minute
                wait_for("a round", has_made_a_round, _ROUND_LIMIT)
        else:
            standby.session(None).execute(f"SET statement_timeout = '{_ROUND_LIMIT}s'")
            with suppress(errors.InternalError_, errors.QueryCanceled):  # the log has it
                standby.session(None).execute("SELECT pg_sync_replication_slots()")
        self.judgement.reached.add(f"synced {not self._why_not_ready()}")

    def _make_standby_ready(self) -> None:
        """A slot is not synced while its catalog_xmin or restart_lsn is behind the standby's.

        They move once the subscriber has confirmed a record of the running transactions.
        """
        for _ in range(_READYING_ROUNDS):
            for on, query in (
                (SUBSCRIBER, self.flush),
                (PRIMARY, "SELECT pg_log_standby_snapshot()"),
            ):
                self.script.run(Step(on=on, sql=(query,)))
                self.server(on).rows(query)
            self.script.add("settle();")
            self.settle()
            self._sync()
            if not self._why_not_ready():
                return

    def _why_not_ready(self) -> str | None:
        needed = self.subscriber.value(self.needed_slots)
        if not needed:
            return "there is no subscription"
        missing = sorted({*needed} - {*self._standby.value(self.ready_slots)})
        if not missing:
            return None
        for slot, reason in self._standby.rows(_INVALID, missing):
            return f"its slot {slot} is invalid ({reason})"
        lack = f"it has no lasting copy of the slot {' or '.join(missing)}"
        for message, detail in reversed(re.findall(_COMPLAINT, self._standby.log())):
            if any(f'"{slot}"' in message for slot in missing):
                return f"{lack}, and logged: {message}. {detail}".rstrip(". ")
        return f"{lack}, and no round of synchronisation has complained of that"

    def _fail_over(self, *, is_required: bool) -> None:
        """Lose the primary. Promote the standby, with the WAL that it has, if it is ready."""
        subscriber, standby = self.subscriber, self._standby
        if not subscriber.rows("SELECT FROM pg_subscription"):
            raise Unjudged("there is no subscription to fail over")
        subscriber.rows("ALTER SUBSCRIPTION sub DISABLE")
        workers.terminate(subscriber, workers.pids_of("true"))
        self.witness.look()
        self.publisher.cluster.stop(immediate=True)
        self._start_standby()
        if not (why := self._why_not_ready()):
            self.judgement.shortfall = None
            if is_required:
                self.script.add("die 'the standby was not ready' if $standby;")
            standby.cluster.promote()
            self.publisher = standby
            self.judgement.story.append("   The primary is lost, and the standby is ready.")
            end = standby.value("SELECT pg_last_wal_replay_lsn()")
            ahead = bool(subscriber.rows(_COPIED_BEYOND, end))
            self.judgement.traits |= {"promotion", *["copy-ahead"] * ahead}
            self.judgement.reached.add(f"promoted {ahead}")
            self.witness.failed_over(standby)
            subscriber.rows(f"ALTER SUBSCRIPTION sub CONNECTION {sql.quote(standby.cluster.dsn())}")
        else:
            self.judgement.story.append(
                f"   The primary comes back, for the standby is not ready: {why}."
            )
            if is_required:
                cause = f"No failover happened, for the standby was not ready: {why}."
                self.judgement.shortfall = PgtlaError(cause, _ADVICE)
            self.judgement.traits.add("crash")
            self.publisher.restart()
        subscriber.rows("ALTER SUBSCRIPTION sub ENABLE")
