"""Table synchronisation, as something to hunt."""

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
        return frozenset(matching(_STATEMENTS, episode.statements()).union(*faults))

    def stage(self, props: Props) -> TableSyncStage:
        return TableSyncStage(props)
