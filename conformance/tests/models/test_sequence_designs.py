"""Where each proposal stops working, and how its counterexample reads.

test_catalogue.py checks the default review of each design, and every model's verdict.
"""

import json

import pytest

GUARANTEES = ["NoDuplicate", "CommittedRowsUnique", "BoundedGap", "Progress"]


@pytest.mark.parametrize(
    ("design", "setting", "broken"),
    [
        ("stock", "checkpoints=off", ["NoDuplicate"]),
        pytest.param("log-all", "cache=1", [], marks=pytest.mark.soak),
        pytest.param("page-lsn", "checkpoints=off", [], marks=pytest.mark.soak),
    ],
)
def test_a_narrower_review_takes_a_hazard_away(pgtla, design, setting, broken):
    done = pgtla("review", "sequence", "--design", design, "--set", setting, "--json")
    assert json.loads(done.stdout)["guarantees"] == {
        name: "violated" if name in broken else "holds" for name in GUARANTEES
    }
    assert done.returncode == (1 if broken else 0)


STORIES = {
    "sequence-rollback": [
        "logs last_value 3 at LSN 2",
        "rolls back, which flushes nothing",
        "commits with no XID, and so waits for nothing",
        "is killed, and starts again without LSN 2",
        "returns 2 AGAIN",
        "Value 2 was promised by a commit",
    ],
    "sequence-checkpoint-race": [
        "writes the page, which is now clean",
        "decides not to log",
        "moves the redo pointer past LSN 2",
        "finds the page clean, and skips it",
        "dirties the page, and writes no WAL",
        "takes the page from disk",
        "Value 2 is in a committed row",
    ],
    "sequence-sync-only-avalanche": [
        "decides to log, since the standby lacks LSN 2",
        "decides to log, since the standby lacks LSN 3",
    ],
}


@pytest.mark.parametrize("model", STORIES)
def test_a_story_tells_its_hazard_in_order(pgtla, model):
    done = pgtla("check", model)
    assert done.returncode == 0, done.stdout
    rest = " ".join(done.stdout.split())
    for words in STORIES[model]:
        assert words in rest, done.stdout
        rest = rest.partition(words)[2]
