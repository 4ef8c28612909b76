"""Failover slots, as something to hunt."""

from collections.abc import Sequence
from random import Random

from pgtla.hunting.episode import ALL, Episode, Value
from pgtla.hunting.game import Game, matching
from pgtla.hunting.stage import Props
from pgtla.hunting.subscribed.moves import SUBSCRIBER
from pgtla.systems.failover.hunt.moves import FEATURES, Moves
from pgtla.systems.failover.hunt.stage import PRIMARY, SINCE, STANDBY, FailoverStage

_SERVERS = {
    PRIMARY: ("crash", "restart", "freeze"),
    STANDBY: ("stop", "start", "sync", "promote"),
    SUBSCRIBER: ("restart-apply",),
}
_FAULTS = {"crash": "crash", "stop": "lag", "restart-apply": "restart"}
_STATEMENTS = {
    "refresh": r"REFRESH PUBLICATION",
    "resubscribe": r"^DROP SUBSCRIPTION",
    "prepare": r"^PREPARE TRANSACTION",
    "two-phase-on": r"SET \(two_phase = true|create_slot = false.*two_phase",
    "two-phase-off": r"SET \(two_phase = false",
    "transaction": r"^BEGIN",
}


class FailoverGame(Game[Episode]):
    episode = Episode
    servers = _SERVERS
    features = FEATURES
    since = SINCE
    moves = (6, 16)

    def draw(self, features: frozenset[str], dice: Sequence[Random], major: int) -> Episode:
        moves = Moves(features, major)
        worker: dict[str, Value] = {"sync_replication_slots": True}
        return Episode(
            system=self.system,
            settings={STANDBY: worker} if "sync-worker" in features else {},
            setup={
                ALL: ("CREATE TABLE t (id int)",),
                PRIMARY: ("CREATE PUBLICATION pub" + " FOR TABLE t" * moves.is_published,),
            },
            step=tuple(moves.draw(dice[1:])),
        )

    def traits(self, episode: Episode) -> frozenset[str]:
        faults = {_FAULTS[step.do] for step in episode.step if step.do in _FAULTS}
        return frozenset(matching(_STATEMENTS, episode.statements()) | faults)

    def stage(self, props: Props) -> FailoverStage:
        return FailoverStage(props)
