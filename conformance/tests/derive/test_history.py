"""What the score against history claims is so."""

import json

import pytest

from derive import history
from pgtla import catalogue, resources
from pgtla.scenarios import registry

FIXES = history.load().fixes
MODELLED = [commit for commit, fix in FIXES.items() if fix.model]
SHOWN = [commit for commit, fix in FIXES.items() if fix.shown]


@pytest.mark.parametrize("commit", MODELLED)
def test_its_model_expects_to_break_a_guarantee(commit):
    entries = catalogue.find_model(FIXES[commit].model)
    model = entries.models[FIXES[commit].model]
    assert model.expect == "violated"
    assert set(model.check) <= set(entries.guarantees)


@pytest.mark.parametrize("commit", SHOWN)
def test_it_is_shown_on_the_first_release_with_the_fix_and_the_one_before(commit):
    shown = FIXES[commit].shown
    first = {"18.6": "18.5"}.get(shown.fixed, shown.fixed)  # which conda-forge lacks
    assert first in FIXES[commit].fixed_in.split()
    major, minor = map(int, first.split("."))
    if minor:
        assert shown.buggy == f"{major}.{minor - 1}"
    else:
        assert shown.buggy.startswith(f"{major - 1}.")
    assert (resources.shipped() / shown.run).is_file() or registry.named(shown.run)


@pytest.mark.soak
def test_the_models_do_so_even_in_the_deep_tier(pgtla):
    names = {FIXES[commit].model for commit in MODELLED}
    done = pgtla("check", "--json", *names)
    results = map(json.loads, done.stdout.splitlines())
    assert {each["model"] for each in results if each["verdict"] == "violated"} == names


@pytest.mark.soak
@pytest.mark.parametrize("commit", SHOWN)
def test_only_the_release_with_the_bug_is_rejected(commit, pgtla):
    shown = FIXES[commit].shown
    for release, verdict in [(shown.buggy, "rejected"), (shown.fixed, "accepted")]:
        done = pgtla("run", shown.run, "--pg", release, "--json", cwd=resources.shipped())
        assert done.stdout, done.stderr
        outcome = json.loads(done.stdout)
        assert (outcome["postgres"], outcome["verdict"]) == (release, verdict), done.stdout
        if verdict == "rejected":
            assert shown.reason in outcome["reason"]
        if control := outcome.get("control"):
            assert control["verdict"] == "accepted", control
