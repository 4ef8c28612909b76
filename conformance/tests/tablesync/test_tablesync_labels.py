"""Two findings end in the same error, and a hunt must tell them apart."""

import pytest

from pgtla.hunting import game
from pgtla.hunting.episode import Episode, Step
from pgtla.hunting.findings import label
from pgtla.hunting.judgement import Violation

ORPHAN, GONE = "tablesync-orphaned-drop", "tablesync-slot-gone"
NO_SLOT = 'could not start WAL streaming: ERROR:  replication slot "pg_1_sync_2_3" does not exist'


def step(word):
    if word == "DISABLE":
        return Step(on="subscriber", sql=("ALTER SUBSCRIPTION sub DISABLE",))
    if word.isupper():
        return Step(on="publisher", session="a", sql=(word,))
    return Step(on="subscriber", do=word)


@pytest.mark.parametrize(
    ("words", "shrunk", "unrepeated"),
    [
        ("BEGIN end-sync end-sync COMMIT", ORPHAN, ORPHAN),
        ("BEGIN DISABLE restart ROLLBACK", ORPHAN, ORPHAN),
        ("BEGIN end-sync crash COMMIT", ORPHAN, None),
        ("freeze crash", GONE, None),
        ("BEGIN end-sync restart-apply COMMIT end-sync", GONE, None),
        ("BEGIN end-sync COMMIT BEGIN end-sync COMMIT", GONE, None),
    ],
)
def test_a_missing_slot_is_labelled_by_what_came_before(words, shrunk, unrepeated):
    episode = Episode(system="tablesync", step=tuple(map(step, words.split())))
    traits = game.named("tablesync").traits(episode)
    seen = "tablesync", traits, Violation("false-error", NO_SLOT), "18.6"
    assert (label(*seen), label(*seen, is_bare=False)) == (shrunk, unrepeated)
