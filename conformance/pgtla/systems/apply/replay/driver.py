"""A publisher and the test build of the applier, set up as a model of apply says."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import msgspec

from pgtla.catalogue.switches import for_users
from pgtla.checking.models import CatalogueModel
from pgtla.errors import PgtlaError
from pgtla.replay.driver import Aftermath, Driver
from pgtla.scenarios.run import Evidence
from pgtla.servers.cluster import Connection, Settings
from pgtla.servers.extension import Variant
from pgtla.servers.pair import PUBLICATION, SUBSCRIPTION
from pgtla.servers.sandbox import Sandbox
from pgtla.servers.waiting import wait_for
from pgtla.systems.apply.applier.pair import DESIGNS, EXTENSION, ApplierPair, Switches
from pgtla.systems.apply.replay import damage
from pgtla.systems.apply.replay.history import ApplyStage, History, Rows, rows_of
from pgtla.systems.apply.replay.lockstep import Cue, Lockstep

# Nothing is to flush WAL, or to lose patience, but at a step of the model.
_PUBLISHER: Settings = {"wal_sender_timeout": 0}
_SUBSCRIBER: Settings = {
    "wal_receiver_timeout": 0,
    "bgwriter_lru_maxpages": 0,
    "checkpoint_timeout": "1d",
    "wal_retrieve_retry_interval": "10ms",
    "deadlock_timeout": "50ms",
    "log_lock_waits": True,
}

# These guards are no settings. ReplayApply.tla knows the steps to which they matter.
_LEFT_TO_OBSTACLES = ("foreign_keys", "wait_for_room")

# A group that has failed this often on its own is taken to fail for ever.
_RETRIES = 5

_ORIGIN = """
    SELECT remote_lsn - '0/0' FROM pg_replication_origin_status, pg_subscription AS s
    WHERE external_id = 'pg_' || s.oid
"""
_PROCESSES = f"""
    SELECT state <> 'down', remote_xid::text::bigint, unfinished, table_entries
    FROM {EXTENSION}.status ORDER BY process
"""


class ApplyDriver(Driver):
    module = "ReplayApply"

    def __init__(self, sandbox: Sandbox, model: CatalogueModel) -> None:
        super().__init__(sandbox, model)
        self._values = model.values
        self._trace = sandbox.trace_file("running.jsonl")
        self._pair = ApplierPair.create(
            sandbox, Variant.TEST, trace=self._trace, publisher=_PUBLISHER, subscriber=_SUBSCRIBER
        )
        self._pair.set_switches(self._switches())
        self._slots = self._pair.publisher.connect()

    def _switches(self) -> Switches:
        """The model's design and switches, as settings of the extension."""
        entries, asked = self.model.catalogue, self.model.model.design
        design = asked if asked in DESIGNS else "safe"
        query = "SELECT split_part(name, '.', 2) FROM pg_settings WHERE starts_with(name, %s)"
        settings = {name for (name,) in self._pair.subscriber.sql(query, [f"{EXTENSION}."])}
        usual = entries.values(design)
        for name, value in entries.of_kind("guard", self._values).items():
            if value != usual[name] and name not in (*settings, *_LEFT_TO_OBSTACLES):
                raise PgtlaError(
                    f"The applier cannot run {self.model.name}, which has "
                    f"{name}={for_users(value)}.",
                    "To try the hazards of other implementations, see `pgtla run apply-hazards`.",
                )
        switches = {name: value for name, value in self._values.items() if name in settings}
        barriers = switches["barriers"]
        assert isinstance(barriers, tuple)
        if not self._values["schemas"] and "truncate" not in barriers:
            # A real TRUNCATE brings a new description, which this model has left out.
            switches["barriers"] = tuple(each for each in barriers if each != "schema")
        same_indexes = self._values["constraint"] != "subscriber-unique"
        return {"design": design, "same_indexes": same_indexes, **switches}

    def begin(self, stage: object, view: Mapping[str, object], folder: Path) -> None:
        pair = self._pair
        self._folder = folder
        self._log_sizes = [each.log.stat().st_size for each in (pair.subscriber, pair.publisher)]
        self._readings: list[Rows] = []
        self._most_entries = 0
        self._reader = pair.subscriber.connect()
        self._stage = msgspec.convert(stage, ApplyStage)
        self._history = History(pair, self._stage, self._values)
        self._lockstep = Lockstep(pair, self._history, self._trace, bool(self._values["schemas"]))
        self.cleanup.callback(self._lockstep.close)
        self._lockstep.take_over()

    def take(self, cue: object) -> None:
        step = msgspec.convert(cue, Cue)
        self._lockstep.take(step)
        if step.do == "crash":
            self._reader = self._pair.subscriber.connect()

    def observe(self, labels: Collection[str]) -> dict[str, object]:
        history = self._history
        confirmed = "SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots"
        seen: dict[str, object] = {
            "origin": history.position_of_lsn(_number(self._reader, _ORIGIN)),
            "confirmed": history.position_of_lsn(_number(self._slots, confirmed)),
        }
        if "rows" in labels:
            self._readings.append(rows_of(self._reader))
            seen["rows"] = self._readings[-1]
        if "running" in labels:
            running, xids, loads, entries = zip(*self._reader.execute(_PROCESSES), strict=True)
            seen["running"] = list(running)
            seen["transactions"] = list(map(history.position_of_xid, xids))
            seen["loads"] = list(loads)
            seen["entries"] = entries[0]
            self._most_entries = max(self._most_entries, entries[0])
        return seen

    def end(self, *, followed: bool) -> Aftermath:
        pair = self._pair
        harm = []
        cycle, polling = self._stage.hanging, not self._values["wait_on_lock"]
        if followed and cycle and self._lockstep.hangs(cycle, waiters_poll=polling):
            harm.append(
                f"{len(cycle)} processes wait for one another, and the deadlock detector finds "
                "nothing. Apply hangs until one of them is ended."
            )
        self.cleanup.close()
        caught_up = self._run_on()
        harm += self._damage(caught_up)
        pair.hand_back(enable=False)
        trace = pair.move_trace(self._folder / "apply.jsonl")
        self._reader.close()
        pair.disable()
        pair.subscriber.sql(f"DROP SUBSCRIPTION {SUBSCRIPTION}")
        pair.publisher.sql(f"DROP PUBLICATION {PUBLICATION}")
        pair.on_both("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return Aftermath(harm, Evidence(trace, require_end=caught_up))

    def _run_on(self) -> bool:
        """Wait until apply has caught up, or keeps failing. Says whether it has caught up."""
        end = _number(self._slots, "SELECT pg_logical_emit_message(false, '', '', true) - '0/0'")
        confirmed = "SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots"

        def starts() -> int:
            return self._trace.read_bytes().count(b'"start"')

        def caught_up() -> bool:
            return _number(self._slots, confirmed) >= end

        enough = starts() + _RETRIES
        wait_for("apply to catch up", lambda: caught_up() or starts() >= enough)
        return caught_up()

    def _damage(self, caught_up: bool) -> Iterator[str]:
        servers = (self._pair.subscriber, self._pair.publisher)
        subscriber_log, publisher_log = (
            server.log.read_bytes()[size:].decode(errors="replace")
            for server, size in zip(servers, self._log_sizes, strict=True)
        )
        if stop := min(self._stage.stops, default=0):
            subscriber_log = damage.without_duplicate_key(
                subscriber_log, self._history.xid_at(stop)
            )
        yield from damage.in_readings(self._readings, self._history.states)
        yield from damage.in_logs(subscriber_log, publisher_log)
        cap = self._values["table_cap"]
        if isinstance(cap, int) and self._most_entries > cap:
            yield f"The dependency table has {self._most_entries} entries, and a cap of {cap}."
        if not caught_up:
            if not (stop and rows_of(self._reader) == self._history.states[stop - 1]):
                yield f"Apply fails again on each of {_RETRIES - 1} retries."
            return
        yield from damage.in_rows(rows_of(self._reader), self._history.states[-1])
        if entries := self._pair.processes()[0].table_entries:
            yield f"Apply has caught up, but its dependency table keeps {entries} entries."


def _number(session: Connection, query: str) -> int:
    row = session.execute(query).fetchone()
    return int(row[0]) if row else 0
