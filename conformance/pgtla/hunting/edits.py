"""Small changes to an episode, such as make a scenario's control. Steps are named by words."""

from collections.abc import Callable

from msgspec.structs import replace

from pgtla.hunting.episode import Episode, Step

Edit = Callable[[Episode], Episode]


def instead(words: str, *steps: Step) -> Edit:
    return _splice(words, steps, keep=False)


def without(words: str) -> Edit:
    return _splice(words, (), keep=False)


def before(words: str, *steps: Step) -> Edit:
    return _splice(words, steps, keep=True)


def _splice(words: str, steps: tuple[Step, ...], *, keep: bool) -> Edit:
    def edit(episode: Episode) -> Episode:
        edited: list[Step] = []
        for step in episode.step:
            edited += [*steps, *[step] * keep] if words in str(step) else [step]
        if tuple(edited) == episode.step:
            raise ValueError(f"no step has the words '{words}'")
        return replace(episode, step=tuple(edited))

    return edit
