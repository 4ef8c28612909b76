"""Read an episode's file, refusing a damaged one at its line, and write one."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from pgtla.errors import PgtlaError, unknown_name
from pgtla.hunting import game
from pgtla.hunting.episode import ALL, FORMAT, SEE, Episode, Flaw, Place, Step

# The servers stay private, and their logs are read.
_RESERVED = re.compile(
    r"listen_addresses|port|unix_socket_.*|restart_after_crash|lc_messages|logging_collector"
    r"|log_(destination|line_prefix|error_verbosity|min_messages)"
)
_SYNONYMS = {"publisher": "primary", "primary": "publisher", "replica": "standby"}


@dataclass(frozen=True)
class EpisodeFile:
    path: Path
    text: str
    episode: Episode

    def locate(self, error: PgtlaError) -> PgtlaError:
        """A flaw that showed in playing, at its line."""
        return _located(self.path, self.text, error) if isinstance(error, Flaw) else error


def read(path: Path) -> EpisodeFile:
    try:
        text = path.read_text(encoding="utf-8-sig")
        document = tomllib.loads(text)
    except OSError as error:
        raise PgtlaError(f"{path}: {error.strerror}.", "Check the path.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PgtlaError(f"{path}, line {line}: This is not UTF-8.", "Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = int(at[1]) if at else len(text.splitlines())
        cause = f"{path}, line {line}: This is not TOML: {error}."
        raise PgtlaError(cause, f"Correct it; {SEE}") from error
    try:
        return EpisodeFile(path, text, _episode(document))
    except Flaw as flaw:
        raise _located(path, text, flaw) from flaw


def dumps(episode: Episode) -> str:
    """With the steps last, each under a heading of its own."""
    document = {"format": FORMAT, **msgspec.to_builtins(episode)}
    parts = []
    for step in document.pop("step", ()):
        if len(step.get("sql", ())) == 1:
            (step["sql"],) = step["sql"]
        parts.append(f"[[step]]\n{tomli_w.dumps(step)}")
    return "\n".join([tomli_w.dumps(document, multiline_strings=True), *parts])


def _episode(document: dict[str, Any]) -> Episode:
    # The format comes first: a later one may have other keys.
    if "format" not in document:
        raise Flaw((), "It does not say its format.", f"Begin it with `format = {FORMAT}`.")
    if type(given := document.pop("format")) is not int or given != FORMAT:
        cause = f"It has format {given!r}, and this pgtla reads format {FORMAT}."
        raise Flaw(("format",), cause, f"Upgrade pgtla, or write `format = {FORMAT}`; {SEE}")
    if not isinstance(system := document.get("system"), str):
        raise Flaw(("system",), "It does not name its system.")
    try:
        rules = game.named(system)
    except PgtlaError as error:
        raise Flaw(("system",), error.cause, error.next_step) from error

    _enlist(document)
    episode: Episode = _convert(document, rules.episode)
    for server, settings in episode.settings.items():
        _require(("settings", server), "server", server, rules.servers)
        for name in settings:
            if _RESERVED.fullmatch(name.lower()):
                raise Flaw(("settings", server, name), f"{name} is set by pgtla.", "Leave it out.")
    for server in episode.setup:
        _require(("setup", server), "server", server, [ALL, *rules.servers])
    for index, step in enumerate(episode.step):
        _verify(("step", index), step, rules)
    if not episode.step:
        raise Flaw((), "It has no [[step]].")
    rules.verify(episode)
    return episode


def _enlist(document: dict[str, Any]) -> None:
    """One statement may stand for a list of one."""
    setup, steps = document.get("setup"), document.get("step")
    holders = [(setup, key) for key in setup] if isinstance(setup, dict) else []
    if isinstance(steps, list):
        holders += [(step, "sql") for step in steps if isinstance(step, dict)]
    for holder, key in holders:
        if isinstance(holder.get(key), str):
            holder[key] = [holder[key]]


def _convert(document: dict[str, Any], kind: type[Episode]) -> Episode:
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        complaint = str(error)
    cause, _, path = complaint.partition(" - at ")
    place: list[str | int] = []
    part: Any = document
    for word in re.findall(r"\[\.\.\.\]|\w+", path.partition("$")[2]):
        key: str | int = int(word) if word.isdigit() else word
        if word == "[...]":  # msgspec does not say which key of a table
            key = _culprit(part, document, kind, complaint)
        place.append(key)
        part = part[key]
    if path.startswith("`key`"):
        place.append(_culprit(part, document, kind, complaint))
    elif unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        raise Flaw((*place, unknown[1]), f"The key '{unknown[1]}' does not belong here.")
    raise Flaw(tuple(place), f"{cause.replace(' | null', '')}.")


def _culprit(table: dict[str, Any], document: object, kind: type[Episode], complaint: str) -> str:
    """Empty `table` from the front, up to the key without which the complaint would go."""
    for key in list(table):
        value = table.pop(key)
        try:
            msgspec.convert(document, kind)
        except msgspec.ValidationError as error:
            if str(error) == complaint:
                continue
        table.clear()
        table[key] = value
        break
    return key


def _verify(place: Place, step: Step, rules: game.Game[Any]) -> None:
    _require((*place, "on"), "server", step.on, rules.servers)
    if bool(step.sql) == (step.do is not None):
        raise Flaw(place, "A step needs either `sql` or `do`.")
    if step.do is not None:
        _require((*place, "do"), f"fault of the {step.on}", step.do, rules.servers[step.on])
        if step.session or step.times > 1:
            raise Flaw(place, "`session` and `times` go with `sql`, and not with `do`.")


def _require(place: Place, kind: str, name: str, known: Any) -> None:
    if name not in known:
        error = unknown_name(kind, name, known, _SYNONYMS.get(name.lower(), ""))
        raise Flaw(place, error.cause, error.next_step)


def _located(path: Path, text: str, flaw: Flaw) -> PgtlaError:
    return PgtlaError(f"{path}, line {_line(text, flaw.place)}: {flaw.cause}", flaw.next_step)


def _line(text: str, place: Place) -> int:
    """The first line with which the file has that part. tomllib keeps no positions."""
    lines = text.split("\n")
    for count in range(1, len(lines) + 1):
        for closing in ("", "]", "]}]"):  # of lists that go on
            with suppress(tomllib.TOMLDecodeError, LookupError):
                part: Any = tomllib.loads("\n".join([*lines[:count], closing]))
                for key in place:
                    part = part[key]
                return count
    return _line(text, place[:-1])
