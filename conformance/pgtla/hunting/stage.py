"""Servers on which one episode after another is played, each as if it were the first."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import msgspec
import psycopg

from pgtla.errors import PgtlaError
from pgtla.hunting import crashes
from pgtla.hunting.episode import Episode, Flaw
from pgtla.hunting.judgement import Judgement
from pgtla.hunting.sessions import Server
from pgtla.servers.sandbox import Sandbox
from pgtla.servers.waiting import NeverHappened, wait_for
from pgtla.traces import Result

E = TypeVar("E", bound=Episode)
Event = Mapping[str, object]

_LIFETIME = 200  # episodes, after which the catalogs are bloated
_LAST_WORDS = 3  # seconds from a lost connection until a crash is in the log


class Stopped(Exception):
    """The hunt has been interrupted."""


class Unjudged(PgtlaError):
    def __init__(self, why: str) -> None:
        super().__init__(f"It could not be judged: {why}.", "docs/hunt.md says what can be.")


@dataclass(frozen=True)
class Props:
    """What a stage works with. It raises `Stopped` soon after `stop` is set.

    If it is `hurried`, it may leave out the last steps of an episode that has nothing more to show.
    """

    sandbox: Sandbox
    validate: Callable[..., Result]  # as Validator.validate
    stop: threading.Event = field(default_factory=threading.Event)
    hurried: bool = False


class Stage(ABC, Generic[E]):
    def __init__(self, props: Props) -> None:
        self.props = props
        self.servers: list[Server] = []
        self._played = 0
        self._accepted: dict[Hashable, Result] = {}

    @abstractmethod
    def start(self, episode: E) -> list[Server]:
        """New servers."""

    def suits(self, episode: E) -> bool:
        """Whether those that were started for an earlier episode will do."""
        return True

    @abstractmethod
    def act(self, episode: E, judgement: Judgement) -> None:
        """Set up, take the steps and judge. A crash need not be looked for."""

    @abstractmethod
    def clear(self) -> None:
        """Remove what an episode has left, however far it got."""

    def revive(self) -> None:
        """Start a server that has crashed by itself, if that is quicker than making new ones."""
        self._played = _LIFETIME

    def play(self, episode: E, *, backtrace: bool = False) -> Judgement:
        """Raises only if there are no servers to be had. What goes wrong later is a `doubt`."""
        self._make_ready(episode)
        judgement, played = Judgement(), self._played
        try:
            self.act(episode, judgement)
        except Flaw as flaw:
            judgement.doubt = flaw
        except (PgtlaError, psycopg.Error) as error:
            own = error if isinstance(error, PgtlaError) else None
            judgement.doubt = own or Unjudged(str(error).strip().splitlines()[0])
            self._played = _LIFETIME
            with suppress(NeverHappened):
                wait_for(
                    "a crash", lambda: any(map(crashes.has_crashed, self.servers)), _LAST_WORDS
                )
        for server in self.servers:
            if crash := crashes.crash_of(server, backtrace=backtrace):
                judgement.violation, judgement.doubt, self._played = crash, None, played
            judgement.files[server.cluster.log.name] = server.log()
        if (judgement.doubt or judgement.shortfall) and not judgement.violation:
            judgement.tap = None
        return judgement

    def validate(
        self,
        judgement: Judgement,
        spec: str,
        name: str,
        events: Iterable[Event],
        form: Hashable = None,
    ) -> Result:
        """Have TLC judge a trace, which is kept with the judgement.

        If the spec cannot tell traces of one `form` apart, one that is accepted does for the rest.
        """
        header = {"event": "header", "format": 1, "spec": spec}
        path = self.props.sandbox.output / f"{name}.jsonl"
        text = judgement.files[path.name] = (
            msgspec.json.Encoder().encode_lines([header, *events]).decode()
        )
        path.write_text(text, encoding="utf-8")
        result = self._accepted.get(form) or self.props.validate(path)
        if form and result.verdict == "accepted":
            self._accepted[form] = result = msgspec.structs.replace(result, trace=str(path))
        judgement.traces.append(result)
        return result

    def _make_ready(self, episode: E) -> None:
        if self.props.stop.is_set():
            raise Stopped
        self._played += 1 if self.servers and self.suits(episode) else _LIFETIME
        try:
            if self._played < _LIFETIME and not all(each.cluster.running for each in self.servers):
                self.revive()
            if self._played < _LIFETIME:
                self.clear()
        except (PgtlaError, psycopg.Error):
            self._played = _LIFETIME
        if self._played >= _LIFETIME:
            while self.servers:
                self.props.sandbox.discard(cluster := self.servers.pop().cluster)
                cluster.log.unlink()
            self.servers, self._played = self.start(episode), 0
        for server in self.servers:
            server.forget_log()
