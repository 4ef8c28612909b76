"""The episodes that come with pgtla, and small changes to them."""

from msgspec.structs import replace

from pgtla import resources
from pgtla.hunting import files

PATHS = {each.stem: each for each in sorted(resources.shipped().glob("models/*/episodes/*.toml"))}
UNPACKAGED = {"apply-unread-error", "apply-trigger-assertion"}  # no packaged release shows these
UNFORCED = {"tablesync-early-target"}  # it may miss the race


def shipped(name):
    return files.read(PATHS[name]).episode


def without_step(episode, index):
    return replace(episode, step=episode.step[:index] + episode.step[index + 1 :])
