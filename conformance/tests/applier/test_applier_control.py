"""Taking over, handing back, the status view, and what is refused."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import psycopg
import pytest

from pgtla.servers import extension
from pgtla.servers.extension import Variant
from pgtla.systems.apply.applier.pair import ApplierPair

LOG = "CREATE TABLE t (n int);"  # with no key, a repeat would show
TAKE_OVER = "SELECT pgtla_apply.take_over('sub')"
HAND_BACK = "SELECT pgtla_apply.hand_back('sub')"


def refused(server, statement):
    """The message, detail and hint of the error. Every refusal says what to do next."""
    with pytest.raises(psycopg.Error) as caught:
        server.sql(statement)
    error = caught.value.diag
    assert error.message_hint
    return f"{error.message_primary} {error.message_detail} {error.message_hint}"


def is_enabled(rig):
    return rig.subscriber.value("SELECT subenabled FROM pg_subscription")


@pytest.mark.parametrize("variant", Variant)
def test_it_builds_without_warnings(postgres, variant):
    assert extension.build(postgres, "apply", variant).build_log == ""


def test_pgbench(play):
    outcome = play("apply-pgbench", transactions=50)
    assert outcome.verdict == "accepted", outcome.reason
    assert outcome.figures["transactions"] > 200
    assert outcome.traces[0].complete


def test_passing_a_subscription_to_and_fro_under_load_loses_and_repeats_nothing(rig):
    rig.subscribe(LOG, enabled=True)
    stop = threading.Event()

    def write():
        with rig.publisher.connect() as session:
            while not stop.is_set():
                session.execute("INSERT INTO t VALUES (1)")
                stop.wait(0.002)

    def wait_for_progress():
        rows = rig.subscriber.value("SELECT count(*) FROM t")
        rig.subscriber.wait_until("SELECT count(*) > %s + 10 FROM t", [rows])

    with ThreadPoolExecutor() as threads:
        writer = threads.submit(write)
        try:
            for _ in range(3):
                wait_for_progress()
                rig.pair.take_over()
                assert not is_enabled(rig)
                wait_for_progress()
                rig.pair.hand_back()
                assert is_enabled(rig)
                rig.judge_trace()
                assert rig.logged("commit")
        finally:
            stop.set()
        writer.result()
    rig.pair.catch_up()
    assert rig.pair.differing_tables() == []


def test_handing_back_finishes_what_is_in_flight(rig):
    rig.subscribe(LOG)
    rig.pair.take_over()
    session = rig.session("LOCK TABLE t")
    rig.pair.commit("INSERT INTO t VALUES (1)")
    rig.wait_until_read()
    with ThreadPoolExecutor() as threads:
        handing_back = threads.submit(rig.pair.hand_back, enable=False)
        rig.wait_for_log("it is being handed back")
        assert not handing_back.done()
        session.close()
        handing_back.result()
    assert rig.subscriber.sql("TABLE t") == [(1,)]
    assert not is_enabled(rig)
    rig.judge_trace()


STUCK = {
    "no room for a transaction": (
        {"workers": 1, "queue_depth": 2},
        ["INSERT INTO t VALUES (1)"] * 3,
        "PgtlaApplyTransaction",
    ),
    "no room for a message": (
        {"queue_size": 64},
        ["INSERT INTO t SELECT generate_series(1, 3000)"],
        "PgtlaApplyQueue",
    ),
    "nothing left to read": ({}, ["INSERT INTO t VALUES (1)"], "LogicalApplyMain"),
    "the leader applies": ({"workers": 0}, ["INSERT INTO t VALUES (1)"], "relation"),
}


def block_apply(rig, how):
    """Take over, and return a session whose lock has brought the leader to a stand."""
    switches, transactions, wait_event = STUCK[how]
    rig.subscribe(LOG)
    rig.pair.set_switches(switches)
    rig.pair.take_over()
    session = rig.session("LOCK TABLE t")
    for each in transactions:
        rig.pair.commit(each)
    rig.wait_until_blocked_by(session)
    rig.subscriber.wait_until(
        "SELECT true FROM pg_stat_activity WHERE pid = %s AND wait_event = %s",
        [rig.pair.wait_for_leader(), wait_event],
    )
    return session


@pytest.mark.parametrize("how", STUCK)
def test_handing_back_with_a_lock_that_apply_needs_is_a_deadlock_that_is_detected(rig, how):
    session = block_apply(rig, how)
    session.execute("SET statement_timeout = '20s'")
    with suppress(psycopg.errors.DeadlockDetected):  # or a process of the group is the victim
        session.execute(HAND_BACK)
    session.execute("ROLLBACK")
    rig.wait_for_log("deadlock detected")
    rig.pair.catch_up()
    assert rig.pair.differing_tables() == []


@pytest.mark.parametrize("how", [name for name in STUCK if name.startswith("no room")])
def test_handing_back_waits_for_another_session_s_lock_when_the_queues_are_full(rig, how):
    session = block_apply(rig, how)
    leader = rig.pair.wait_for_leader()
    with ThreadPoolExecutor() as threads, session:
        handing_back = threads.submit(rig.pair.hand_back, enable=False)
        rig.subscriber.wait_until("SELECT pg_blocking_pids(%s) <> '{}'", [leader])
    handing_back.result()
    assert rig.pair.differing_tables() == []
    rig.judge_trace()


def test_a_leader_that_is_interrupted_as_it_gets_a_lock_does_not_leave_it_behind(rig):
    session = block_apply(rig, "nothing left to read")
    worker = rig.wait_until_blocked_by(session)
    with ThreadPoolExecutor() as threads:
        handing_back = threads.submit(rig.pair.hand_back, enable=False)
        with rig.subscriber.frozen("pgtla_apply leader", "applytransaction"):
            rig.subscriber.sql("SELECT pg_terminate_backend(%s)", [worker])
            rig.subscriber.wait_until("SELECT bool_and(pid <> %s) FROM pg_stat_activity", [worker])
        handing_back.result()
    assert rig.subscriber.sql("SELECT mode FROM pg_locks WHERE locktype = 'applytransaction'") == []


def test_a_group_that_keeps_failing_can_be_handed_back_and_its_transaction_skipped(rig):
    rig.subscribe(LOG, local="ALTER TABLE t ADD CHECK (n > 0)")
    rig.pair.take_over()
    xid = rig.pair.commit("INSERT INTO t VALUES (0)")
    rig.pair.commit("INSERT INTO t VALUES (1)")
    rig.wait_for_log(f"in transaction {xid}, finished at ")
    rig.pair.hand_back(enable=False)
    lsn = rig.log().split(f"in transaction {xid}, finished at ")[1].split()[0]
    rig.subscriber.sql(f"ALTER SUBSCRIPTION sub SKIP (lsn = '{lsn}')")
    rig.pair.enable()
    rig.pair.catch_up()
    assert rig.subscriber.sql("TABLE t") == [(1,)]


def test_both_calls_can_be_rolled_back(rig):
    rig.subscribe(LOG, enabled=True)
    rig.subscriber.sql(f"BEGIN; {TAKE_OVER}; ROLLBACK")
    assert is_enabled(rig)
    with rig.applying(errors=True) as pair:
        for undo in ("ROLLBACK", "ROLLBACK TO s; COMMIT"):
            leader = pair.wait_for_leader()
            rig.subscriber.sql(f"BEGIN; SAVEPOINT s; {HAND_BACK}; {undo}")
            pair.wait_for_leader(other_than=leader)
        pair.commit("INSERT INTO t VALUES (1)")
    assert rig.logged("commit")


def test_the_status_view(rig):
    rig.subscribe("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)")
    assert rig.subscriber.sql("TABLE pgtla_apply.status") == []
    with rig.applying() as pair:
        session = rig.session("SELECT FROM t FOR UPDATE")
        first = pair.commit("UPDATE t SET n = 1")
        second = pair.commit("INSERT INTO t VALUES (2, 0)")
        rig.wait_until_blocked_by(session)
        rig.wait_until_read()
        pair.wait_for_waiter(second)
        busy = pair.processes()
        assert [(p.state, p.remote_xid, p.waiting_for, p.unfinished, p.waits) for p in busy] == [
            ("idle", None, None, 0, 0),
            ("applying", first, None, 1, 0),
            ("waiting", second, first, 1, 1),
            ("idle", None, None, 0, 0),
        ]
        assert busy[0].table_entries == 2
        assert busy[0].lag > timedelta(0)
        assert rig.subscriber.value("SELECT applied_lsn < received_lsn FROM pgtla_apply.status")

        session.close()
        pair.commit("TRUNCATE t")
        pair.catch_up()
        idle = pair.processes()
        assert sum(p.finished for p in idle) == 3
        assert {(p.state, p.table_entries, p.barriers, p.lag) for p in idle} == {
            ("idle", 0, 1, timedelta(0))
        }
    assert rig.subscriber.sql("TABLE pgtla_apply.status") == []


def test_an_altered_subscription_takes_effect(rig):
    rig.subscribe(LOG)
    rig.publisher.sql("CREATE PUBLICATION other")
    rig.subscriber.sql("CREATE ROLE heir SUPERUSER LOGIN")
    sender = "FROM pg_stat_activity JOIN pg_replication_slots ON pid = active_pid"
    elsewhere = psycopg.sql.quote(f"{rig.publisher.dsn()} application_name=moved")
    with rig.applying(errors=True) as pair:
        for change, effect in {
            "SET (binary = true)": "query ~ 'binary .true'",
            f"CONNECTION {elsewhere}": "application_name = 'moved'",
            "ADD PUBLICATION other WITH (refresh = false)": "query ~ 'other'",
            "SET PUBLICATION pub WITH (refresh = off)": "query ~ 'START' AND query !~ 'other'",
        }.items():
            rig.subscriber.sql(f"ALTER SUBSCRIPTION sub {change}")
            rig.publisher.wait_until(f"SELECT {effect} {sender}")
        leader = pair.wait_for_leader()
        rig.subscriber.sql("ALTER SUBSCRIPTION sub OWNER TO heir")
        leader = pair.wait_for_leader(other_than=leader)
        user = rig.subscriber.value("SELECT usename FROM pg_stat_activity WHERE pid = %s", [leader])
        assert user == "heir"
        for old, new in (("sub", "renamed"), ("renamed", "sub")):
            rig.subscriber.sql(f"ALTER SUBSCRIPTION {old} RENAME TO {new}")
            leader = pair.wait_for_leader(other_than=leader)
        assert 'has started for subscription "renamed"' in rig.log()
    rig.publisher.sql("DROP PUBLICATION other")


def test_dropping_the_mark_stops_the_group(rig):
    rig.subscribe(LOG)
    rig.pair.take_over()
    leader = rig.pair.wait_for_leader()
    rig.subscriber.sql(
        "SELECT pg_replication_origin_drop('pgtla_apply_' || oid) FROM pg_subscription"
    )
    rig.subscriber.wait_until("SELECT bool_and(pid <> %s) FROM pg_stat_activity", [leader])
    assert "no longer taken over" in rig.log()


@pytest.mark.parametrize(
    ("options", "words"),
    [({"two_phase": True}, "two_phase"), ({"disable_on_error": True}, "disable_on_error")],
)
def test_an_unsupported_option_is_refused(rig, options, words):
    rig.subscribe(LOG, enabled=True, **options)
    assert f'"{words}" is not supported' in refused(rig.subscriber, TAKE_OVER)
    assert is_enabled(rig)


def test_a_table_that_is_not_copied_yet_is_refused(rig):
    rig.subscribe(LOG, enabled=True)
    rig.pair.on_both("CREATE TABLE u (n int)")
    rig.publisher.sql("INSERT INTO u VALUES (1)")
    session = rig.session("LOCK TABLE u IN SHARE MODE")
    rig.subscriber.sql("ALTER SUBSCRIPTION sub REFRESH PUBLICATION")
    assert '"u" has not been synchronized' in refused(rig.subscriber, TAKE_OVER)
    session.close()


def test_what_is_refused_while_a_subscription_is_taken_over(rig):
    rig.subscribe(LOG)
    assert "is not taken over" in refused(rig.subscriber, HAND_BACK)
    assert "cannot PREPARE" in refused(
        rig.subscriber, f"BEGIN; {TAKE_OVER}; PREPARE TRANSACTION 'p'"
    )
    with rig.applying(errors=True) as pair:
        for statement, words in {
            TAKE_OVER: "already taken over",
            "DROP SUBSCRIPTION sub": "hand_back('sub')",
            "ALTER SUBSCRIPTION sub ENABLE": "hand_back('sub')",
            "ALTER SUBSCRIPTION sub DISABLE": "hand_back('sub', enable => false)",
            "DO 'BEGIN ALTER SUBSCRIPTION sub DISABLE; END'": "enable => false",
            "ALTER SUBSCRIPTION sub REFRESH PUBLICATION": "hand_back('sub')",
            "ALTER SUBSCRIPTION sub SET PUBLICATION pub": "hand_back('sub')",
            "ALTER SUBSCRIPTION sub ADD PUBLICATION p WITH (refresh)": "hand_back('sub')",
            "DROP EXTENSION pgtla_apply": "hand_back('sub')",
            "DROP SCHEMA pgtla_apply CASCADE": "hand_back('sub')",
            "ALTER SUBSCRIPTION sub SET (failover = true)": "failover",
            "ALTER SUBSCRIPTION sub SET (two_phase = false)": "two_phase",
            "ALTER SUBSCRIPTION sub SET (two_phase = true)": "two_phase",
            "ALTER SUBSCRIPTION sub SET (disable_on_error = true)": "disable_on_error",
            "ALTER SUBSCRIPTION sub SET (slot_name = NONE)": "slot_name",
            "ALTER SUBSCRIPTION sub SKIP (lsn = 'FF/0')": "Skipping",
        }.items():
            assert words in refused(rig.subscriber, statement)
        pair.commit("INSERT INTO t VALUES (1)")
    assert len(rig.logged("start")) == 1


def test_the_extension_cannot_be_dropped_beside_a_take_over_that_has_yet_to_commit(rig):
    rig.subscribe(LOG)
    rig.subscriber.sql("BEGIN; DROP EXTENSION pgtla_apply; ROLLBACK")
    with ThreadPoolExecutor() as threads, rig.session(TAKE_OVER) as session:
        dropping = threads.submit(refused, rig.subscriber, "DROP EXTENSION pgtla_apply")
        rig.wait_until_blocked_by(session)
    assert "hand_back('sub')" in dropping.result()


def test_too_many_workers_and_a_used_trace_file_are_refused(rig):
    rig.subscribe(LOG)
    rig.pair.set_switches({"workers": 64})
    assert "max_worker_processes" in refused(rig.subscriber, TAKE_OVER)
    rig.pair.set_switches({})
    rig.pair.take_over()
    rig.pair.hand_back()
    assert "trace file is in use" in refused(rig.subscriber, TAKE_OVER)


def test_an_owner_who_is_no_superuser_has_only_that_owner_s_rights(rig):
    rig.subscribe(LOG, password_required=False, run_as_owner=True)
    rig.subscriber.sql(
        "CREATE ROLE modest LOGIN; CREATE ROLE stranger LOGIN;"
        " GRANT USAGE ON SCHEMA public TO modest; ALTER SUBSCRIPTION sub OWNER TO modest"
    )
    with rig.subscriber.connect(user="stranger") as stranger:
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="permission denied"):
            stranger.execute(TAKE_OVER)
        rig.subscriber.sql("GRANT EXECUTE ON FUNCTION pgtla_apply.take_over TO stranger")
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="must be owner"):
            stranger.execute(TAKE_OVER)
        with rig.applying(errors=True) as pair:
            assert stranger.execute("TABLE pgtla_apply.status").rowcount == 4
            pair.commit("INSERT INTO t VALUES (1)")
            rig.wait_for_log("permission denied for table t")
            rig.subscriber.sql("GRANT INSERT ON t TO modest")
    assert rig.pair.differing_tables() == []


def test_it_must_be_preloaded(rig):
    library = rig.subscriber.value("SHOW dynamic_library_path").split(":")[0]
    assert "shared_preload_libraries" in refused(rig.publisher, f"LOAD '{library}/pgtla_apply'")


def test_a_release_build(sandbox):
    """It has no guard to turn off, follows its settings, and serves several subscriptions."""
    pair = ApplierPair.create(sandbox, Variant.RELEASE)
    publisher, subscriber = pair.publisher, pair.subscriber
    names = subscriber.sql("SELECT substr(name, 13) FROM pg_settings WHERE name ~ '^pgtla_apply'")
    assert sorted(name for (name,) in names) == [
        "commit_order", "dependency_table", "design", "queue_depth", "queue_size",
        "same_indexes", "sweep_at", "table_cap", "unique_keys", "workers",
    ]  # fmt: skip

    pair.on_both(LOG)
    pair.subscribe()
    pair.take_over()
    subscriber.sql("CREATE DATABASE other")
    subscriber.sql(f"{LOG} CREATE EXTENSION pgtla_apply", dbname="other")
    for name, options in (("second", "enabled = on"), ("dormant", "connect = off")):
        subscriber.sql(
            f"CREATE SUBSCRIPTION {name} CONNECTION {psycopg.sql.quote(publisher.dsn())}"
            f" PUBLICATION pub WITH (copy_data = off, {options})",
            dbname="other",
        )
    subscriber.sql("SELECT pgtla_apply.take_over('second')", dbname="other")
    with pytest.raises(psycopg.errors.ObjectInUse, match="logical replication subscription"):
        subscriber.sql("DROP DATABASE other WITH (FORCE)")
    subscriber.sql("CREATE EXTENSION pgtla_apply; DROP EXTENSION pgtla_apply", dbname="template1")
    subscriber.restart()

    for workers in (1, 2):
        pair.set_switches({"workers": workers})
        for dbname in ("postgres", "other"):
            subscriber.wait_until(
                "SELECT count(pid) = %s + 1 FROM pgtla_apply.status", [workers], dbname=dbname
            )
        pair.commit("INSERT INTO t VALUES (1)")
    for dbname, name in (("postgres", "sub"), ("other", "second")):
        subscriber.wait_until("SELECT count(*) = 2 FROM t", dbname=dbname)
        shown = subscriber.sql(
            "SELECT DISTINCT subscription FROM pgtla_apply.status", dbname=dbname
        )
        assert shown == [(name,)]
