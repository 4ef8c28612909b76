"""What waits for what. A first transaction is held on a locked row while a second is read."""

from contextlib import contextmanager

import pytest

GATE = "CREATE TABLE gate (id int PRIMARY KEY, n int); INSERT INTO gate VALUES (1, 0);"
KEYED = "CREATE TABLE t (id int PRIMARY KEY, v text);"
UNIQUE = "CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE);"
LONG = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 70) n)"
CASELESS = (
    "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
)


def trigger(volatility, event="INSERT"):
    return f"""
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql {volatility} AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER f BEFORE {event} ON t FOR EACH ROW EXECUTE FUNCTION f();
    ALTER TABLE t ENABLE ALWAYS TRIGGER f;
    """


@contextmanager
def held(rig, statements):
    """Commit a transaction, and keep it from applying these statements until the block ends."""
    session = rig.session("SELECT FROM gate FOR UPDATE")
    xid = rig.pair.commit(f"UPDATE gate SET n = n + 1; {statements}")
    rig.wait_until_blocked_by(session)
    yield xid
    rig.wait_until_read()
    session.close()


def race(rig, first, second, *, rows="", schema="", same_indexes=False, **setup):
    """Returns whether the second's changes waited for the first, and the second's hazards."""
    rig.subscribe(GATE + schema, **setup)
    with rig.applying(same_indexes=same_indexes) as pair:
        if rows:
            pair.commit(rows)
            pair.catch_up()
        with held(rig, first) as earlier:
            later = pair.commit(second)
    assert rig.pair.differing_tables() == []
    return earlier in rig.dependencies(later), rig.hazards(later)


def case(schema, rows, first, second, **setup):
    return {"schema": schema, "rows": rows, "first": first, "second": second, **setup}


ONE = "INSERT INTO t VALUES (1, 'a')"
TWO = "INSERT INTO t VALUES (2, 'b')"
BOTH = "INSERT INTO t VALUES (1, 'a'), (2, 'b')"
FULL = "ALTER TABLE t REPLICA IDENTITY FULL;"
LEAVES = """
CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100);
CREATE TABLE rest PARTITION OF t DEFAULT;
"""


def via_root(identities, first, second="INSERT INTO t VALUES (2, 'a')", rows=ONE):
    """A table that is described by its root, while each leaf logs old rows in its own way."""
    return case(
        "",
        rows,
        first,
        second,
        remote=f"{LEAVES} {identities}",
        local=UNIQUE,
        tables="ALL TABLES WITH (publish_via_partition_root)",
    )


WIDER_INDEX = """
ALTER TABLE t ALTER v SET NOT NULL;
CREATE UNIQUE INDEX wider ON t (id, v);
ALTER TABLE t REPLICA IDENTITY USING INDEX wider;
"""

SHARE_A_KEY = {
    "a root alone is FULL, and no old row comes": via_root(FULL, "UPDATE t SET v = 'b'"),
    "a root alone is FULL, and a deleted row has nulls": via_root(FULL, "DELETE FROM t"),
    "a root alone is FULL, and a key changes": via_root(FULL, "UPDATE t SET id = 3, v = 'b'"),
    "a root's identity is a wider index": via_root(WIDER_INDEX, "UPDATE t SET v = 'b'"),
    "a root is FULL, as is the leaf described last": via_root(
        FULL + FULL.replace(" t ", " rest "),
        "DELETE FROM t WHERE id = 1",
        rows="INSERT INTO t VALUES (1, 'a'), (200, 'z')",
    ),
    "insert, update": case(KEYED, "", ONE, "UPDATE t SET v = 'b'"),
    "delete, insert": case(KEYED, ONE, "DELETE FROM t", ONE),
    "the old key of an update": case(KEYED, ONE, "UPDATE t SET id = 2", ONE),
    "the new key of an update": case(KEYED, ONE, "UPDATE t SET id = 2", "DELETE FROM t"),
    "a null under identity full": case(
        "CREATE TABLE t (id int, v text);" + FULL, "", "INSERT INTO t VALUES (1)", "DELETE FROM t"
    ),
    "a toasted key column that is not sent": case(
        "CREATE TABLE t (id int, v text, PRIMARY KEY (id, v));",
        f"INSERT INTO t VALUES (1, {LONG})",
        "UPDATE t SET id = 2",
        "DELETE FROM t",
    ),
    "a freed unique value": case(UNIQUE, ONE, "DELETE FROM t", "INSERT INTO t VALUES (2, 'a')"),
    "a freed unique value, and then another": case(
        UNIQUE, BOTH, "DELETE FROM t WHERE id = 1", "DELETE FROM t; INSERT INTO t VALUES (3, 'a')"
    ),
    "a unique value under identity full": case(
        UNIQUE + FULL, ONE, "UPDATE t SET v = 'b'", "INSERT INTO t VALUES (2, 'a')"
    ),
    "a null that is not distinct": case(
        "CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE NULLS NOT DISTINCT);",
        "INSERT INTO t VALUES (1)",
        "DELETE FROM t",
        "INSERT INTO t VALUES (2)",
    ),
    "a unique index on one partition": case(
        "",
        ONE,
        "DELETE FROM t",
        "INSERT INTO t VALUES (2, 'a')",
        remote=KEYED,
        local=LEAVES + "CREATE UNIQUE INDEX ON low (v)",
    ),
    "a key that is shorter here": case(
        "",
        ONE,
        "DELETE FROM t",
        "INSERT INTO t VALUES (1, 'b')",
        remote="CREATE TABLE t (id int, v text, PRIMARY KEY (id, v))",
        local=KEYED,
    ),
    "trailing blanks": case(
        "CREATE TABLE t (v bpchar PRIMARY KEY);",
        "INSERT INTO t VALUES ('a')",
        "DELETE FROM t",
        "INSERT INTO t VALUES ('a  ')",
    ),
    "a key that is numeric in part": case(
        "CREATE TABLE t (id int, v numeric, PRIMARY KEY (id, v));",
        "INSERT INTO t VALUES (1, 1.0)",
        "DELETE FROM t",
        "INSERT INTO t VALUES (1, 1.00)",
    ),
}

INDEPENDENT = {
    "two rows": case(KEYED, BOTH, "DELETE FROM t WHERE id = 1", "UPDATE t SET v = 'c'"),
    "one id in two tables": case(
        KEYED + "CREATE TABLE u (LIKE t INCLUDING ALL);", "", ONE, "INSERT INTO u VALUES (1)"
    ),
    "no identity": case("CREATE TABLE t (id int, v text);", "", ONE, ONE),
    "two unique values": case(UNIQUE, "", ONE, TWO),
    "a null that is distinct": case(UNIQUE, ONE, "DELETE FROM t", "INSERT INTO t VALUES (2)"),
    "binary keys that differ after a zero byte": case(
        "CREATE TABLE t (id bytea PRIMARY KEY);",
        "",
        r"INSERT INTO t VALUES ('\x0001')",
        r"INSERT INTO t VALUES ('\x0002')",
        binary=True,
    ),
    "identity full with a float": case(
        "CREATE TABLE t (id int, v float8);" + FULL,
        "INSERT INTO t VALUES (1, 0), (2, 0)",
        "UPDATE t SET v = 1 WHERE id = 1",
        "UPDATE t SET v = 1 WHERE id = 2",
    ),
    "two unique values under identity full": case(UNIQUE + FULL, ONE, "DELETE FROM t", TWO),
    "partitions": case("", "", ONE, TWO, remote=KEYED, local=LEAVES),
    "inserts by way of a root": via_root(FULL, TWO, "INSERT INTO t VALUES (3, 'c')"),
    "an IMMUTABLE trigger": case(KEYED, "", ONE, TWO, local=trigger("IMMUTABLE")),
    "a trigger for another statement": case(KEYED, "", ONE, TWO, local=trigger("", "DELETE")),
    "a foreign key that does not fire": case(
        "CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES t);",
        "",
        "INSERT INTO t VALUES (1)",
        "INSERT INTO t VALUES (2, 1)",
    ),
}

BARRIERS = {
    ("truncate", "of a table with no identity"): case(
        "CREATE TABLE t (id int, v text); CREATE TABLE u ();", "", ONE, "TRUNCATE u"
    ),
    ("trigger", "VOLATILE"): case(KEYED, "", "", TWO, local=trigger("VOLATILE")),
    ("trigger", "STABLE"): case(KEYED, "", "", TWO, local=trigger("STABLE")),
    ("trigger", "on a partition that a row moves to"): case(
        "",
        ONE,
        "",
        "UPDATE t SET id = 200",
        remote=KEYED,
        local=LEAVES + trigger("").replace(" t ", " rest "),
    ),
    ("trigger", "of a foreign key"): case(
        "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE t (id int REFERENCES p);",
        "",
        "INSERT INTO p VALUES (1)",
        "INSERT INTO t VALUES (1)",
        local="DO $$ DECLARE n name; BEGIN"
        " FOR n IN SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass LOOP"
        " EXECUTE format('ALTER TABLE t ENABLE ALWAYS TRIGGER %I', n); END LOOP; END $$",
    ),
    ("trigger", "a serial column here"): case(
        KEYED, "", "", TWO, local="ALTER TABLE t ADD n serial"
    ),
    ("key", "numeric"): case(
        "CREATE TABLE t (id numeric PRIMARY KEY);",
        "INSERT INTO t VALUES (1.0)",
        "DELETE FROM t",
        "INSERT INTO t VALUES (1.00)",
    ),
    ("key", "a collation"): case(
        CASELESS + "CREATE TABLE t (id text COLLATE caseless PRIMARY KEY);",
        "INSERT INTO t VALUES ('a')",
        "DELETE FROM t",
        "INSERT INTO t VALUES ('A')",
    ),
    ("key", "an expression"): case(
        KEYED + "CREATE UNIQUE INDEX ON t (lower(v));",
        ONE,
        "DELETE FROM t",
        "INSERT INTO t VALUES (2, 'A')",
    ),
    ("key", "an exclusion constraint"): case(
        "CREATE TABLE t (id int PRIMARY KEY, r int4range, EXCLUDE USING gist (r WITH &&));",
        "INSERT INTO t VALUES (1, '[1,5)')",
        "DELETE FROM t",
        "INSERT INTO t VALUES (2, '[4,9)')",
    ),
    ("key", "text that is a number here"): case(
        "",
        "INSERT INTO t VALUES ('01')",
        "DELETE FROM t",
        "INSERT INTO t VALUES ('1')",
        remote="CREATE TABLE t (id text PRIMARY KEY)",
        local="CREATE TABLE t (id int PRIMARY KEY)",
    ),
}


@pytest.mark.parametrize("name", SHARE_A_KEY)
def test_changes_that_share_a_key_are_ordered(rig, name):
    assert race(rig, **SHARE_A_KEY[name], same_indexes=True) == (True, set())


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_changes_do_not_wait(rig, name):
    assert race(rig, **INDEPENDENT[name]) == (False, set())


@pytest.mark.parametrize("name", BARRIERS, ids=": ".join)
def test_what_keys_cannot_show_runs_in_order(rig, name):
    assert race(rig, **BARRIERS[name]) == (True, {name[0]})


def test_a_leaf_s_null_is_not_taken_for_a_toasted_value_that_stays(rig):
    setup = via_root(
        FULL + "ALTER TABLE t ALTER v SET STORAGE EXTERNAL",
        "",
        "UPDATE t SET id = 2",
        rows=f"INSERT INTO t VALUES (1, {LONG})",
    )
    assert race(rig, **setup) == (True, {"key", "index"})


LOCAL_INDEX = "CREATE UNIQUE INDEX ON t (v);"
DELETE_ONE = "DELETE FROM t WHERE id = 1"
FREES = {  # the publisher's table, the subscriber's, and what frees the value
    "a delete": (KEYED, KEYED + LOCAL_INDEX, DELETE_ONE),
    "an update": (KEYED, KEYED + LOCAL_INDEX, "UPDATE t SET v = 'b' WHERE id = 1"),
    "on a partition": (KEYED, LEAVES + "CREATE UNIQUE INDEX ON low (v)", DELETE_ONE),
    "under identity full": (KEYED + FULL, KEYED + LOCAL_INDEX, DELETE_ONE),
}


@pytest.mark.parametrize("name", FREES)
def test_a_collision_in_a_local_index_is_a_duplicate_key_though_the_value_is_freed_later(rig, name):
    remote, local, frees = FREES[name]
    rig.subscribe(GATE, remote=remote, local=local)
    with rig.applying(errors=True) as pair:
        pair.commit(ONE)
        pair.catch_up()
        with held(rig, "INSERT INTO t VALUES (2, 'a')") as first:
            later = pair.commit(frees)
            waiter = pair.wait_for_waiter(later, first)
            has_written = "SELECT backend_xid IS NOT NULL FROM pg_stat_activity WHERE pid = %s"
            assert not rig.subscriber.value(has_written, [waiter.pid])
        rig.wait_for_log("conflict=insert_exists")
        assert rig.subscriber.sql("TABLE t") == [(1, "a")]
        rig.subscriber.sql("UPDATE t SET v = 'c'")
    assert "deadlock" not in rig.log()


@pytest.mark.parametrize(("same", "expected"), [(False, (True, {"index"})), (True, (False, set()))])
def test_any_unique_index_may_be_local_unless_it_is_promised_not_to_be(rig, same, expected):
    assert race(rig, **case(UNIQUE, ONE, TWO, DELETE_ONE), same_indexes=same) == expected


def test_an_old_row_that_is_not_the_subscriber_s_costs_a_retry_and_no_more(rig):
    rig.subscribe(GATE + UNIQUE + FULL, remote=ONE, local="INSERT INTO t VALUES (1, 'b')")
    with rig.applying(errors=True) as pair, rig.session("SELECT FROM gate FOR UPDATE"):
        pair.commit("UPDATE gate SET n = 1; DELETE FROM t")
        pair.commit(TWO)
        rig.wait_for_log("conflict=insert_exists")
    assert len(rig.logged("start")) == 2
    assert rig.pair.differing_tables() == []


def test_an_independent_transaction_applies_at_once_and_commits_in_its_turn(rig):
    rig.subscribe(GATE + KEYED)
    with rig.applying() as pair, held(rig, ONE) as first:
        second = pair.commit(TWO)
        waiter = pair.wait_for_waiter(second, first)
        assert rig.subscriber.value(
            "SELECT backend_xid IS NOT NULL FROM pg_stat_activity WHERE pid = %s", [waiter.pid]
        )
        assert rig.subscriber.sql("TABLE t") == []


def test_without_commit_order_it_overtakes(rig):
    rig.subscribe(GATE + KEYED)
    with rig.applying(design="unordered") as pair, held(rig, ONE):
        pair.commit(TWO)
        rig.subscriber.wait_until("SELECT array_agg(id) = '{2}' FROM t")


def test_all_after_a_barrier_wait_for_it(rig):
    rig.subscribe(GATE + KEYED + "CREATE TABLE u (id int);", local=trigger("VOLATILE"))
    with rig.applying() as pair, held(rig, ONE) as barrier:
        later = pair.commit("INSERT INTO u VALUES (1)")
    assert rig.dependencies(later) == {barrier}


def test_without_commit_order_a_barrier_waits_for_each_earlier_transaction(rig):
    rig.subscribe(GATE + KEYED + "CREATE TABLE u ();")
    with rig.applying(commit_order=False) as pair, held(rig, ONE) as first:
        second = pair.commit("DELETE FROM t")
        barrier = pair.commit("TRUNCATE u")
    assert rig.dependencies(barrier) == {first, second}


def test_the_leader_applies_when_no_worker_has_room(rig):
    rig.subscribe(GATE + KEYED)
    with rig.applying(workers=1) as pair:
        session = rig.session("SELECT FROM gate FOR UPDATE")
        first = pair.commit(f"UPDATE gate SET n = 1; {ONE}")
        second = pair.commit("UPDATE t SET v = 'b'")
        assert pair.wait_for_waiter(second, first).process == 0
        session.close()
    assert rig.pair.differing_tables() == []


def test_an_index_created_here_is_a_barrier_and_then_a_key(rig):
    rig.subscribe(GATE + KEYED)
    with rig.applying() as pair:
        pair.commit(ONE)
        pair.catch_up()
        rig.subscriber.sql("ANALYZE t; CREATE INDEX ON t (v)")
        harmless = pair.commit(TWO)
        pair.catch_up()
        rig.subscriber.sql("CREATE UNIQUE INDEX ON t (v)")
        noticed = pair.commit("DELETE FROM t WHERE id = 2")
        pair.catch_up()
        with held(rig, "DELETE FROM t") as first:
            second = pair.commit("INSERT INTO t VALUES (3, 'a')")
    assert (rig.hazards(harmless), rig.hazards(noticed)) == (set(), {"schema"})
    assert (rig.dependencies(second), rig.hazards(second)) == ({first}, set())


def test_a_trigger_created_while_changes_are_queued_restarts_the_group(rig):
    rig.subscribe(GATE + KEYED)
    with rig.applying(errors=True), held(rig, ONE) as xid:
        rig.wait_until_read()
        rig.subscriber.sql(trigger("VOLATILE"))
    assert 'table "public.t" changed while its changes were queued' in rig.log()
    assert rig.hazards(xid) == {"trigger"}
    assert rig.pair.differing_tables() == []


def test_a_table_that_takes_the_name_of_another_is_a_barrier(rig):
    rig.subscribe(
        GATE + KEYED, remote="CREATE TABLE u (LIKE t INCLUDING ALL)", local="CREATE TABLE u ()"
    )
    with rig.applying() as pair:
        pair.commit(ONE)
        pair.catch_up()
        with held(rig, "DELETE FROM t") as first:
            second = pair.commit(f"DROP TABLE t; ALTER TABLE u RENAME TO t; {ONE}")
    assert (rig.dependencies(second), rig.hazards(second)) == ({first}, {"schema"})
    assert rig.pair.differing_tables() == []


def test_the_leader_does_not_wait_for_a_table_lock(rig):
    rig.subscribe(KEYED)
    with rig.applying() as pair:
        session = rig.session("LOCK TABLE t")
        xid = pair.commit(ONE)
        rig.wait_until_read()
        session.close()
    assert rig.hazards(xid) == {"schema"}


def test_the_leader_reads_on_while_its_worker_holds_the_table_exclusively(paused_rig):
    rig = paused_rig
    rig.subscribe(KEYED)
    with rig.applying() as pair:
        with pair.pause("read_change") as truncate:
            pair.commit(f"TRUNCATE t; {FULL} {ONE}")
            truncate.wait()
            description = pair.pause("read_relation")
        description.wait()
        rig.subscriber.wait_until(
            "SELECT true FROM pg_locks"
            " WHERE relation = 't'::regclass AND mode = 'AccessExclusiveLock'"
        )
        description.release()
    assert rig.pair.differing_tables() == []


@pytest.mark.parametrize("second", ["DELETE FROM t", "INSERT INTO t VALUES (2)", "TRUNCATE t"])
def test_a_traced_transaction_can_finish_while_the_leader_decides_to_wait_for_it(
    paused_rig, second
):
    rig = paused_rig
    rig.subscribe(GATE + KEYED)
    with rig.applying() as pair:
        with pair.pause("finish") as finish:
            first = pair.commit(ONE)
            finish.wait()
            decided = pair.pause("decided", waits=1)
            later = pair.commit(second)
            decided.wait()
        rig.subscriber.wait_until("SELECT sum(finished) = 1 FROM pgtla_apply.status")
        decided.release()
    assert rig.logged("await", xid=later, awaited=first) == []
    assert rig.pair.differing_tables() == []


def test_a_traced_commit_holds_up_no_other_step(paused_rig):
    rig = paused_rig
    rig.subscribe(KEYED)
    with rig.applying() as pair, pair.pause("committed") as committed:
        first = pair.commit(ONE)
        committed.wait()
        later = pair.commit("INSERT INTO t VALUES (2)")
        pair.wait_for_waiter(later, first)
    (change,), (commit,) = rig.logged("apply_change", xid=later), rig.logged("commit", xid=first)
    assert change["n"] < commit["n"]


@pytest.mark.parametrize("table", ["local", "shared"])
def test_a_transaction_that_fills_the_table_runs_in_order(rig, table):
    rig.subscribe(GATE + KEYED)
    with rig.applying(table_cap=50, dependency_table=table) as pair:
        with held(rig, ONE) as first:
            large = pair.commit("INSERT INTO t SELECT generate_series(2, 200)")
            last = pair.commit("DELETE FROM t WHERE id = 200")
        pair.catch_up()
        assert pair.processes()[0].table_entries == 0
    assert max(each["entries"] for each in rig.logged("read_change")) == 50
    assert (rig.dependencies(large), rig.dependencies(last)) == ({first}, {large})
    assert rig.pair.differing_tables() == []


def test_with_no_workers_nothing_is_tracked(rig):
    rig.subscribe(UNIQUE, local=trigger("VOLATILE"))
    with rig.applying(workers=0) as pair:
        pair.commit(f"{BOTH}; UPDATE t SET id = 3 WHERE id = 1; DELETE FROM t WHERE id = 2")
    changes = rig.logged("read_change", entries=0)
    assert len(changes) == 4
    assert {field for each in changes for field in each} == {
        "event", "xid", "op", "tables", "entries", "n",
    }  # fmt: skip


def test_with_queues_the_leader_waits_for_room_and_keeps_answering(rig):
    rig.subscribe(GATE + KEYED)
    rig.subscriber.configure({"wal_receiver_status_interval": "1s"})
    with rig.applying(workers=1, queue_depth=2) as pair:
        session = rig.session("SELECT FROM gate FOR UPDATE")
        for statement in ("UPDATE gate SET n = 1", ONE, TWO):
            pair.commit(statement)
        rig.subscriber.wait_until(
            "SELECT true FROM pg_stat_activity"
            " WHERE backend_type = 'pgtla_apply leader' AND wait_event = 'PgtlaApplyTransaction'"
        )
        rig.publisher.wait_until(
            "SELECT reply_time > %s FROM pg_stat_replication", [rig.publisher.value("SELECT now()")]
        )
        session.close()
    assert {each["process"] for each in rig.logged("read_begin")} == {1}
