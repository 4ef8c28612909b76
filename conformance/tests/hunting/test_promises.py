"""What only our applier is judged by: each episode fails with a guard off, and passes with it."""

from random import Random

import pytest
from msgspec.structs import replace

from pgtla.hunting.episode import Step
from pgtla.systems.apply.hunt.episode import ApplyEpisode, Subscription
from pgtla.systems.apply.hunt.schema import Schema

pytestmark = pytest.mark.soak

GATE = "UPDATE gate SET n = 1 WHERE id = 1"


def publish(*statements):
    return Step(on="publisher", sql=("BEGIN", *statements, "COMMIT"))


def local(*statements):
    return Step(on="subscriber", session="x", sql=statements)


def insert(k, u):
    return f"INSERT INTO t VALUES ({k}, {u})"


def race(first, *others, features=(), own=(), before=(), settings=None):
    schema = Schema(frozenset({"holds", *features}), Random(1), 18)
    return ApplyEpisode(
        system="apply",
        settings={"subscriber": settings or {}},
        setup={"all": tuple(schema.setup["all"]), "subscriber": tuple(own)},
        subscription={"sub": Subscription(tables=("t", "gate"), via_root="via-root" in features)},
        step=(
            publish(GATE, insert(9, 9)),
            *before,
            local("BEGIN", "SELECT FROM gate FOR UPDATE"),
            publish(GATE, *first),
            *others,
            local("ROLLBACK"),
        ),
    )


INDEX = "CREATE UNIQUE INDEX ON t (u)"
SLOW = (
    "CREATE FUNCTION f() RETURNS trigger IMMUTABLE LANGUAGE plpgsql"
    " AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END'",
    "CREATE TRIGGER f AFTER UPDATE ON gate FOR EACH ROW WHEN (OLD.n = 1) EXECUTE FUNCTION f()",
    "ALTER TABLE gate ENABLE ALWAYS TRIGGER f",
)
WAIT = ("SELECT pg_sleep(1)", "SET LOCAL lock_timeout = '3s'", "LOCK t IN SHARE MODE")
SMALL = {"pgtla_apply.table_cap": 1}

CASES = {
    "cap": ({"barriers": "schema"}, "leak", race([insert(1, 1)], settings=SMALL)),
    "never": ({"cleanup": "never"}, "leak", race([])),
    "wait_on_lock": (
        {"wait_on_lock": False},
        "hang",
        race([], publish(insert(1, 1)), local(*WAIT)),
    ),
    "finish_earlier": (
        {"finish_earlier": False},
        "hang",
        race([], publish(insert(1, 9)), own=[INDEX, *SLOW]),
    ),
    "know_local_indexes": (
        {"know_local_indexes": False},
        "false-error",
        race([insert(1, 9)], publish("DELETE FROM t WHERE k = 9"), own=[INDEX]),
    ),
    "truncate": (
        {"barriers": "schema"},
        "false-error",
        race(
            [insert(3, 3)],
            publish("TRUNCATE t"),
            features=["via-root"],
            before=[publish("TRUNCATE t"), publish(insert(2, 2))],
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_lack_of_a_guard_is_seen(name, played):
    switches, kind, episode = CASES[name]
    judgement = played(replace(episode, applier={"design": "safe", **switches}), "18")
    assert judgement.violation, (judgement.story, judgement.doubt)
    assert judgement.violation.kind == kind


@pytest.mark.parametrize("name", CASES)
def test_with_the_guard_all_is_well(name, played):
    judgement = played(replace(CASES[name][2], applier={"design": "safe"}), "18")
    assert (judgement.violation, judgement.doubt) == (None, None), judgement.story
