"""The errors of apply, from the subscriber's log."""

import re
from typing import NamedTuple

LINE_PREFIX = "%m [%p] %b %e: "

_ERROR = re.compile(
    r"^\S+ \S+ \S+ \[(\d+)\] (?:logical replication [\w ]*worker|pgtla_apply \w+)"
    r" (\w{5}): ERROR:  (.*)",
    re.MULTILINE,
)
# What restarts and crashes bring with them, and a leader's echo of its worker's error.
_NOISE = re.compile(
    r"could not (connect to the publisher|start WAL streaming|map dynamic shared memory)"
    r"|could not send (?!.* parallel apply worker$)"
    r"|could not receive data from WAL stream: (?!ERROR)|terminating|lost connection to"
    r"|is already active|parallel apply worker exited|error reading result of streaming command"
    r"|^worker .* has exited|^data stream from .* has ended"
)


class Error(NamedTuple):
    state: str
    message: str
    xid: int | None  # the publisher's
    cycle: frozenset[int] = frozenset()  # the processes of a deadlock


def errors_in(log: str) -> list[Error]:
    found = []
    for match in _ERROR.finditer(log):
        pid, state, message = match.groups()
        if not _NOISE.search(message):
            rest = log[match.end() : match.end() + 4000].partition(f"[{pid}]")[2]
            xid = re.search(r"processing remote data .* in transaction (\d+)", rest)
            cycle = re.findall(r"blocked by process (\d+)", rest) if state == "40P01" else ()
            found.append(
                Error(state, message, int(xid[1]) if xid else None, frozenset(map(int, cycle)))
            )
    return found
