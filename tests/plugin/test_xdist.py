"""Under pytest-xdist there is one results file, one leaderboard and one verdict, and no run happens twice."""

import json
import socket
import subprocess
import sys

import pytest

CUSTOM = "@week.test\ndef test_holds(run): assert run.positions"


def outcomes(project):
    return [{**run, "log": None, "created": None} for run in project.results["runs"]], project.results["gates"]


@pytest.fixture
def socket_worker(project, model_server):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True) as server:
        assert any("Entering Accept loop" in line for line in server.stdout)
        yield f"socket={address}//chdir={project.path}"
        server.kill()


def test_local_and_remote_workers_make_the_same_requests_and_results(project, model_server, socket_worker):
    project.scenario(CUSTOM, gates=["trades > 1", "trades > 99"])
    project.scenario(name="other")
    project.write("test_plain.py", "def test_one(): pass\ndef test_two(): pass")
    command = ["--aitrader-model", model_server.name, "--aitrader-agent", "buy-and-hold", "--aitrader-epochs", 2]
    project.run(*command, "--aitrader-json", "base.json").assert_outcomes(passed=12, failed=2)
    alone, requests = outcomes(project), len(model_server.requests)

    for workers in (["-n", 2], ["-d", "--tx", "popen", "--tx", socket_worker]):
        model_server.requests.clear()
        result = project.run(*command, *workers, "--aitrader-baseline=base.json", "--junitxml=junit.xml", "-v")

        assert (outcomes(project), len(model_server.requests)) == (alone, requests)
        assert result.parseoutcomes()["failed"] == 2
        assert result.stdout.str().count("Scenario test_week::week") == 1
        assert "loadgroupsched" not in result.stdout.str() + result.stderr.str()
        assert all(
            any(f"[{worker}]" in line and "completes" in line for line in result.outlines) for worker in ("gw0", "gw1")
        )
        assert project.results["comparison"]["verdict"] != "regressed"
        assert (project.path / "junit.xml").read_text("utf-8").count('name="suite"') == 1


def test_a_budget_holds_over_all_workers(project, model_server):
    project.scenario()
    project.scenario(name="other")

    result = project.run("--aitrader-model", model_server.name, "--aitrader-max-tokens", 1_100, "-n", 2)

    result.assert_outcomes(failed=2)
    assert len(model_server.requests) == 10


def test_a_worker_that_replaces_a_crashed_one_pays_for_nothing_again(project, model_server):
    project.scenario(
        """
        import os, pathlib

        @week.test
        def test_crashes_once(run):
            if not pathlib.Path("crashed").exists():
                pathlib.Path("crashed").touch()
                os._exit(1)
        """
    )

    result = project.run("--aitrader-model", model_server.name, "-n", 1, "--aitrader-json", "r.json")

    assert result.ret == 1
    assert len(model_server.requests) == 15
    assert [run["status"] for run in json.loads((project.path / "r.json").read_text("utf-8"))["runs"]] == ["complete"]


LOOKALIKES = """
    import json, pytest

    @pytest.mark.parametrize("name", ["resnet-epoch1", "x::completes[cash]", "x::trades > 1[cash]"])
    def test_ckpt(name, pytestconfig):
        assert "aitrader" not in json.dumps(list(pytestconfig.workerinput))
"""


@pytest.mark.parametrize(("dist", "scheduler"), [("load", "LoadScheduling"), ("each", "EachScheduling")])
def test_a_suite_without_scenarios_keeps_its_scheduler_and_needs_no_baseline(project, dist, scheduler):
    project.write("test_plain.py", LOOKALIKES)

    result = project.run("-n", 1, "--dist", dist, "-v", "-o", "aitrader_baseline=missing.json")

    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines([f"scheduling tests via {scheduler}"])
    assert not (project.path / ".aitrader").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--dist", "each"], "*--dist each would pay*"), (["-o", "aitrader_baseline=no.json"], "*Cannot read*no.json*")],
)
def test_what_a_worker_finds_wrong_with_scenarios_is_a_usage_error(project, arguments, message):
    project.scenario()

    result = project.run("-n", 1, *arguments)

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_other_tests_stay_together_by_file_beside_scenarios(project):
    project.scenario()
    project.write("test_plain.py", "import pytest\n@pytest.mark.parametrize('n', range(8))\ndef test_one(n): pass")

    result = project.run("-n", 2, "--dist", "loadfile", "-v")

    result.assert_outcomes(passed=9)
    assert len({line.split()[0] for line in result.outlines if "PASSED test_plain.py" in line}) == 1
