"""What every catalogue claims is so. A new system, design or model needs no change here.

Findings are cached property by property, so a review does not repeat what a model has checked.
"""

import re

import pytest
from msgspec.structs import replace

from pgtla import catalogue, resources
from pgtla.catalogue import Tier
from pgtla.checking import targets
from pgtla.checking.resident import Pool
from pgtla.checking.review import Review, conduct
from pgtla.checking.runner import Options
from pgtla.tla import modules
from pgtla.tools import tlc

CATALOGUES = {system: catalogue.load(system) for system in catalogue.systems()}
MODELS = {
    name: entries
    for entries in CATALOGUES.values()
    for name, model in entries.models.items()
    if Tier.FULL.includes(model.tier)
}
DESIGNS = [
    pytest.param(system, name, marks=() if name in ("stock", "safe") else pytest.mark.soak)
    for system, entries in CATALOGUES.items()
    for name in entries.designs
]


@pytest.fixture(scope="module")
def options():
    with Pool() as jvms:
        yield Options(timeout=1800, jvms=jvms)


@pytest.fixture(scope="module")
def result_of(request, options):
    """Check the models of all the selected tests in parallel, and wait for one of them."""
    selected = [
        item.callspec.params["name"]
        for item in request.session.items
        if getattr(item, "function", None) is test_model_gives_its_expected_verdict
    ]
    with targets.check(targets.resolve(selected, Tier.FULL), options) as results:
        known = {}

        def wait_for(name):
            while name not in known:
                result = next(results)
                known[result.model] = result
            return known[name]

        yield wait_for


@pytest.mark.parametrize("name", MODELS)
def test_model_gives_its_expected_verdict(name, result_of):
    model, result = MODELS[name].models[name], result_of(name)
    assert result.error is None, str(result.error)
    assert result.verdict == model.expect, f"see `pgtla check {name}`"
    assert result.states > 0
    if model.expect == "violated":
        assert (result.violated,) == model.check
    assert result.missing == (), "it should show these actions"


@pytest.mark.parametrize(
    "system",
    [pytest.param(each, marks=[pytest.mark.soak] * (each != "sequence")) for each in CATALOGUES],
)
def test_a_jvm_that_has_served_those_agrees_with_a_fresh_one(system, options, monkeypatch):
    quick = {name: each for name, each in CATALOGUES[system].models.items() if each.tier == "quick"}
    names = {each.expect: name for name, each in reversed(quick.items())}.values()

    def found():
        anew = replace(options, reuse=False)
        with targets.check(targets.resolve(list(names), Tier.QUICK), anew) as results:
            return [(each.verdict, each.violated, each.states, each.story) for each in results]

    reused = found()
    assert {verdict for verdict, *_ in reused} == {"holds", "violated"}
    monkeypatch.setenv("PGTLA_TLC", str(tlc.pinned().jar))  # a user's own TLC is never resident
    assert found() == reused


@pytest.mark.parametrize(("system", "design"), DESIGNS)
def test_review_finds_what_the_design_breaks(system, design, options):
    entries = CATALOGUES[system]
    review = conduct(Review.planned(entries, design, {}), options, stories=False)
    assert list(map(str, review.errors)) == []
    breaks = entries.designs[design].breaks
    assert review.guarantees == {
        name: "violated" if name in breaks else "holds" for name in entries.guarantees
    }


def actions_of(entries):
    """Those that the catalogue lists or, by default, those that its story module names."""
    if entries.actions:
        return set(entries.actions)
    sources = modules.gather(entries.story, resources.module_path(entries.system))
    text = modules.without_comments("\n".join(sources.values()))
    who = r'(?:"[^"]*"|\((?:[^()]|\([^()]*\))*\)|[^,()"])+'
    return set(re.findall(rf'(?:\bDid\({who},|\baction \|->)\s*"(\w+)"', text))


@pytest.mark.parametrize("system", [name for name, each in CATALOGUES.items() if each.story])
def test_every_action_is_reached(system, options):
    entries = CATALOGUES[system]
    actions = actions_of(entries)
    assert actions, "list the system's `actions` in its catalogue"
    named = {*entries.causes, *(name for each in entries.models.values() for name in each.shows)}
    assert named <= actions, "correct these names, or list the system's `actions`"

    # The test of each model sees to it that the model takes what it `shows`.
    models = {name: entries.models[name] for name in MODELS if MODELS[name] is entries}
    unreached = actions - {action for model in models.values() for action in model.shows}
    violated = [name for name, model in models.items() if model.expect == "violated"]
    if unreached and violated:
        with targets.check(targets.resolve(violated, Tier.FULL), options) as results:
            unreached -= {name for each in results if each.story for name in each.story.actions}
    assert not unreached, "add each to the `shows` of a model; `pgtla check --actions` finds one"
