"""Steps that every system with a subscription draws, and the means to choose among moves."""

from collections.abc import Callable, Iterator, Mapping
from random import Random

from pgtla.hunting.episode import Step

SUBSCRIBER = "subscriber"
CONNINFO = ":'conninfo'"
"""Stands for the publisher's connection string, as a variable would in psql."""

Move = Callable[[], Iterator[Step]]


def sql(on: str, *statements: str, session: str | None = None) -> Step:
    return Step(on=on, session=session, sql=statements)


def subscribe(*options: str) -> Step:
    chosen = f" WITH ({', '.join(options)})" if options else ""
    return sql(SUBSCRIBER, f"CREATE SUBSCRIPTION sub CONNECTION {CONNINFO} PUBLICATION pub{chosen}")


def alter(how: str) -> Step:
    return sql(SUBSCRIBER, f"ALTER SUBSCRIPTION sub {how}")


REFRESH = alter("REFRESH PUBLICATION")


def one_of(random: Random, weights: Mapping[Move, float]) -> Iterator[Step]:
    (move,) = random.choices([*weights], [*weights.values()])
    return move()
