"""What an episode of apply has beside its steps: subscriptions, and perhaps our applier."""

from collections.abc import Iterator

import msgspec

from pgtla.hunting.episode import Episode, Flaw, Name, Part, Place, Value

PUBLISHER, SUBSCRIBER = "publisher", "subscriber"

_RESERVED = ("connect", "copy_data", "create_slot", "enabled", "slot_name")


class Subscription(Part, frozen=True):
    """It has a publication and a slot of its own name, and begins with no copy."""

    tables: tuple[str, ...]
    options: dict[Name, Value] = msgspec.field(default_factory=dict)
    via_root: bool = False

    def publish(self, name: str) -> str:
        how = " WITH (publish_via_partition_root = true)" if self.via_root else ""
        return f"CREATE PUBLICATION {name} FOR TABLE {', '.join(self.tables)}{how}"

    def clauses(self, name: str) -> str:
        """What follows CONNECTION. The default of `streaming` differs by version."""
        options = {"copy_data": False, "streaming": "off", **self.options}
        chosen = ", ".join(f"{key} = {_literal(value)}" for key, value in options.items())
        return f"PUBLICATION {name} WITH ({chosen})"


class ApplyEpisode(Episode, frozen=True, kw_only=True):
    subscription: dict[Name, Subscription]
    applier: dict[Name, Value] = msgspec.field(default_factory=dict)  # settings of ours

    def verify(self) -> None:
        for place, cause in self._flaws():
            raise Flaw(("subscription", *place), cause)

    def _flaws(self) -> Iterator[tuple[Place, str]]:
        if not self.subscription:
            yield (), "It has no subscription."
        taken: set[str] = set()
        for name, each in self.subscription.items():
            if not each.tables or taken & set(each.tables):
                yield (name, "tables"), "A subscription needs tables that no other has."
            taken.update(each.tables)
            for option in each.options.keys() & _RESERVED:
                yield (name, "options", option), f"{option} is set by pgtla."


def _literal(value: Value) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).lower()
