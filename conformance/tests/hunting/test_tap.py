"""The tests that --tap writes, under the PostgreSQL and the Perl modules that Debian packages."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from pgtla import process, resources
from pgtla.catalogue import findings
from pgtla.hunting import perl
from pgtla.servers import account
from pgtla.servers.postgres import find
from tests.hunting.shipped import UNFORCED, UNPACKAGED, shipped, without_step

SOURCES = sorted(
    each
    for each in resources.shipped().glob("models/*/episodes/*")
    if each.stem not in {*UNPACKAGED, *UNFORCED}
)
HOSTILE = "}; die 'run' if 1; q{ \\ $x @y \\} é"


@pytest.fixture(scope="module")
def prove():
    """`prove(text)` gives the lines of TAP that a test prints. `bindir` names other servers."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    if not installed or subprocess.run(["perl", "-MIPC::Run", "-e1"], check=False).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs postgresql, libipc-run-perl")
    home, user = installed[-1].parents[1], account.for_servers()
    tests = home / "lib/pgxs/src/test"

    def prove(text, bindir=home / "bin"):
        with tempfile.TemporaryDirectory(prefix="pgtla-", dir="/tmp") as name:
            Path(name, "test.pl").write_text(text)
            user.give(Path(name))
            env = {
                "PATH": f"{bindir}:{os.defpath}",
                "PERL5LIB": str(tests / "perl"),
                "PG_REGRESS": str(tests / "regress/pg_regress"),
                **dict.fromkeys(["TESTDIR", "TESTDATADIR", "TESTLOGDIR", "TMPDIR"], name),
            }
            command = ["perl", "test.pl"]
            done = process.run(command, cwd=Path(name), env=env, user=user.uid, group=user.gid)
        lines = [each for each in done.stdout.splitlines() if not each.startswith("#")]
        return [each.partition(" - ")[0] for each in lines if each]

    return prove


@pytest.mark.parametrize(
    ("name", "step"),
    [("apply-restart-crash", 1), ("sequence-open-transaction", 0), ("decoding-restart", 5)],
)
def test_it_fails_by_its_assertion_and_its_control_passes(name, step, played, prove):
    episode = shipped(name)
    assert prove(played(episode).tap()) == ["not ok 1", "1..1"]
    *assertions, plan = prove(played(without_step(episode, step)).tap())
    assert assertions == [f"ok {n}" for n in range(1, int(plan.removeprefix("1..")) + 1)]


@pytest.mark.soak
@pytest.mark.parametrize(
    ("name", "step"), [("tablesync-apply-restart", 4), ("failover-table-copy", 3)]
)
def test_the_control_of_a_copy_passes(name, step, played, prove):
    test = played(without_step(shipped(name), step)).tap()
    *assertions, plan = prove(test, find("18.6").bindir)
    assert assertions == [f"ok {n}" for n in range(1, int(plan.removeprefix("1..")) + 1)]


@pytest.mark.soak
@pytest.mark.parametrize("path", SOURCES, ids=lambda each: each.stem)
def test_the_test_of_each_finding_in_stock_fails_by_an_assertion(path, played, prove):
    """A test that dies prints no plan."""
    builds = findings.load(path.parents[1].name)[path.stem].versions.split(", ")
    releases = [each for each in builds if re.fullmatch(r"\d+\.\d+", each)]
    version = releases[-1] if releases else pytest.skip("no release has this finding")
    text = path.read_text() if path.suffix == ".pl" else played(shipped(path.stem), version).tap()
    *assertions, plan = prove(text, find(version).bindir)
    assert plan == f"1..{len(assertions)}"
    assert any(each.startswith("not ok") for each in assertions)


def test_text_stays_text():
    program = f"{perl.comment(HOSTILE + chr(10) + 'die;')}\nprint {perl.quoted(HOSTILE)};"
    assert subprocess.check_output(["perl"], input=program, text=True) == HOSTILE
