"""Put what real servers show to have gone wrong into sentences."""

import re
from collections.abc import Iterable, Iterator

from pgtla.systems.apply.replay.history import TRIGGER_SAYS, Rows

_COMPLAINT = re.compile(r"(?:leader|worker|client backend): ((?:ERROR:|LOG:  conflict) .*)")
_OUR_DOING = re.compile(r"due to user request|for subscription .* has exited")
_READING = re.compile(rf"LOG:  ({TRIGGER_SAYS} of .*) sees (.*)")


def in_logs(subscriber: str, publisher: str) -> Iterator[str]:
    """The errors and conflicts of apply, and the triggers that saw other rows than they did."""
    for complaint in dict.fromkeys(_COMPLAINT.findall(subscriber)):
        if not _OUR_DOING.search(complaint):
            yield f"The subscriber's log has {' '.join(complaint.split())}"
    originals = _READING.findall(publisher)
    for trigger, rows in dict.fromkeys(_READING.findall(subscriber)):
        if (trigger, rows) not in originals:
            there = " or ".join(theirs for name, theirs in originals if name == trigger)
            yield f"On the subscriber {trigger} sees {rows}; on the publisher it saw {there}."


def without_duplicate_key(log: str, xid: int) -> str:
    """The log, less the error at which serial apply stops too."""
    error = r"(?s)ERROR:  conflict detected .*? in transaction (\d+), finished"
    return re.sub(error, lambda match: "" if int(match[1]) == xid else match[0], log)


def in_readings(readings: Iterable[Rows], states: list[Rows]) -> Iterator[str]:
    """The first state that a reader saw, and that the publisher never had."""
    for rows in readings:
        if rows not in states:
            yield f"A reader sees {_shown(rows)}: a state that the publisher never had."
            return


def in_rows(subscriber: Rows, publisher: Rows) -> Iterator[str]:
    if subscriber != publisher:
        yield (
            f"Apply has caught up, but the subscriber has {_shown(subscriber)} "
            f"where the publisher has {_shown(publisher)}."
        )


def _shown(rows: Rows) -> str:
    def row(id: int, u: int, writer: int) -> str:
        return f"({id}{f', {u}' if u else ''}){f' from T{writer}' if writer else ''}"

    return ", ".join(row(*each) for each in rows) or "no row"
