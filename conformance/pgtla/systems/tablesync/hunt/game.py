"""Table synchronisation, as something to hunt."""

import re
from collections.abc import Sequence
from random import Random

from pgtla.hunting.episode import ALL, Episode, Value
from pgtla.hunting.game import Game, matching
from pgtla.hunting.stage import Props
from pgtla.hunting.subscribed.moves import SUBSCRIBER
from pgtla.systems.tablesync.hunt.moves import FEATURES, Moves
from pgtla.systems.tablesync.hunt.stage import PUBLISHER, TableSyncStage

# To apply, most faults come to the same thing.
_FAULTS = {
    PUBLISHER: {"cut": {"restart"}, "crash": {"restart", "crash-publisher"}, "freeze": set()},
    SUBSCRIBER: {
        "restart-apply": {"restart"},
        "end-sync": {"end-sync"},
        "restart": {"restart"},
        "crash": {"crash"},
        "freeze": set[str](),
    },
}
_STATEMENTS = {"restart": r"DISABLE$", "removal": r"DROP (TABLE|SUBSCRIPTION)"}
_ENDS_SYNC = ("end-sync", "restart", "crash")


def _exits_in_a_transaction(episode: Episode) -> int:
    """The most times that sync workers are ended while one publisher's transaction stays open.

    A new slot waits for it, and meanwhile no walsender notices that its worker has gone.
    """
    exits: dict[str | None, int] = {}  # by session
    most = 0
    for step in episode.step:
        if step.on == PUBLISHER:
            for statement in step.sql:
                if re.match(r"\s*BEGIN", statement, re.I):
                    exits[step.session] = 0
                elif re.match(r"\s*(COMMIT|ROLLBACK)", statement, re.I):
                    exits.pop(step.session, None)
        elif step.do in _ENDS_SYNC or "restart" in matching(_STATEMENTS, step.sql):
            exits = {session: count + 1 for session, count in exits.items()}
            most = max([most, *exits.values()])
    return most


class TableSyncGame(Game[Episode]):
    episode = Episode
    servers = _FAULTS
    features = FEATURES
    moves = (8, 20)

    def draw(self, features: frozenset[str], dice: Sequence[Random], major: int) -> Episode:
        moves = Moves(features, dice[0])
        alone: dict[str, Value] = {"max_sync_workers_per_subscription": 1}
        return Episode(
            system=self.system,
            settings={SUBSCRIBER: alone} if "one-sync-worker" in features else {},
            setup={
                ALL: tuple(f"CREATE TABLE {table} (id int)" for table in moves.tables),
                PUBLISHER: ("CREATE PUBLICATION pub",),
            },
            step=tuple(moves.draw(dice[1:])),
        )

    def traits(self, episode: Episode) -> frozenset[str]:
        faults = (_FAULTS[step.on][step.do] for step in episode.step if step.do)
        traits = matching(_STATEMENTS, episode.statements()).union(*faults)
        if _exits_in_a_transaction(episode) >= 2:
            traits.add("two-exits-in-a-transaction")
        return frozenset(traits)

    def stage(self, props: Props) -> TableSyncStage:
        return TableSyncStage(props)
