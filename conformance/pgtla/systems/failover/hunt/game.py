"""Failover slots, as something to hunt."""

from collections.abc import Iterator, Sequence
from random import Random

from msgspec.structs import replace

from pgtla.hunting.episode import ALL, Episode, Step, Value
from pgtla.hunting.game import Game, matching
from pgtla.hunting.stage import Props
from pgtla.hunting.subscribed.moves import SUBSCRIBER
from pgtla.systems.failover.hunt.moves import FEATURES, Moves
from pgtla.systems.failover.hunt.stage import PRIMARY, SINCE, STANDBY, FailoverStage

_SERVERS = {
    PRIMARY: ("crash", "restart", "freeze"),
    STANDBY: ("stop", "start", "sync", "make-ready", "promote", "promote-if-ready"),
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
# What must go when a trait does.
_FOLLOWING = {
    "resubscribe": "^CREATE SUB",
    "prepare": " PREPARED ",
    "refresh": "^ALTER PUBLICATION",
}
_PUBLISH = "CREATE PUBLICATION pub FOR TABLE t"


def _traits(step: Step) -> set[str]:
    return {_FAULTS[step.do]} if step.do in _FAULTS else matching(_STATEMENTS, step.sql)


def _follows(step: Step) -> set[str]:
    return matching(_FOLLOWING, step.sql)


class FailoverGame(Game[Episode]):
    episode = Episode
    servers = _SERVERS
    features = FEATURES
    since = SINCE
    moves = (6, 16)
    simpler_sheds_traits = True

    def draw(self, features: frozenset[str], dice: Sequence[Random], major: int) -> Episode:
        moves = Moves(features, major)
        worker: dict[str, Value] = {"sync_replication_slots": True}
        return Episode(
            system=self.system,
            settings={STANDBY: worker} if "sync-worker" in features else {},
            setup={
                ALL: ("CREATE TABLE t (id int)",),
                PRIMARY: (_PUBLISH if moves.is_published else "CREATE PUBLICATION pub",),
            },
            step=tuple(moves.draw(dice[1:])),
        )

    def traits(self, episode: Episode) -> frozenset[str]:
        return frozenset(trait for step in episode.step for trait in _traits(step))

    def simpler(self, episode: Episode) -> Iterator[Episode]:
        """Without all the steps of each trait. The first step, which subscribes, stays."""
        first, *rest = episode.step
        for trait in sorted(self.traits(episode)):
            setup = {**episode.setup, PRIMARY: (_PUBLISH,)} if trait == "refresh" else episode.setup
            kept = (step for step in rest if trait not in _traits(step) | _follows(step))
            yield replace(episode, setup=setup, step=(first, *kept))

    def stage(self, props: Props) -> FailoverStage:
        return FailoverStage(props)
