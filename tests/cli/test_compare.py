import json
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from scrimmage.suites.catalog import SUITES
from tests.support.players import helpdesk_player, helpdesk_task
from tests.support.server import completion, failure, tool_names

pytestmark = pytest.mark.usefixtures("quick_retries")
COMPARE = ("compare", "--model", "openai:gpt-4o", "--out", "out")
CELL_KEYS = "team distractors attempted scored errors score low high pass_k model_calls input_tokens output_tokens cost"


def test_the_table_the_json_and_the_report_agree(cli, openai_server):
    server = openai_server(helpdesk_player)
    shown = cli(*COMPARE, "--tasks", 6, "--trials", 2, "--distractors", "0,1")
    result = cli("report", "out", "--json").json
    assert shown.code == 0
    assert "model: openai:gpt-4o" in shown.err
    assert shown.out.strip().endswith(result["summary"])
    assert len(result["cells"]) == len(result["pairs"]) == 6
    assert sum(cell["model_calls"] for cell in result["cells"]) == len(server.bodies)
    for cell in result["cells"]:
        assert set(CELL_KEYS.split()) <= set(cell)
        assert (cell["attempted"], cell["scored"], list(cell["pass_k"])) == (12, 12, ["1", "2"])
        assert cell["low"] < cell["high"] and cell["low"] <= cell["score"] <= cell["high"]
        assert cell["cost"] == pytest.approx((cell["input_tokens"] * 2.5 + cell["output_tokens"] * 10) / 1e6)
        assert sum(cell["token_split"].values()) == cell["input_tokens"] + cell["output_tokens"]
    spent_on = {cell["team"]: [kind for kind, n in cell["token_split"].items() if n] for cell in result["cells"]}
    assert spent_on == {"single": ["work"], "swarm": ["work", "routing"], "supervisor": ["work", "routing", "relaying"]}
    assert not any(b"not-to-be-logged" in file.read_bytes() for file in Path("out").iterdir())


def test_a_teams_fault_scores_zero_and_a_providers_is_counted_apart(cli, openai_server):
    def player(body):
        task = helpdesk_task(body).id
        if task == 0:
            return failure(503, "Down.")
        if task == 1:
            return failure(400, code="context_length_exceeded")
        return completion(None, (tool_names(body)[0], {})) if task == 2 else helpdesk_player(body)

    openai_server(player)
    done = cli(*COMPARE, "--tasks", 4, "--teams", "single,swarm", "--json")
    cell = done.json["cells"][0]
    assert (done.code, cell["attempted"], cell["scored"], cell["errors"], cell["limit_hits"]) == (0, 4, 3, 1, 1)
    assert cell["score"] <= 1 / 3
    assert cell["failures"].items() >= {"context_overflow": 1, "model_calls": 1}.items()
    assert (done.json["pairs"][0]["tasks"], cell["error_reasons"]) == (3, {"server_error": 1})
    assert all(
        words in done.err for words in ("single 1 of 4", "did not fit the model's context", "2 episodes are left")
    )


def test_an_outage_is_no_score_and_ends_the_sweep(cli, openai_server):
    openai_server(lambda _: failure(503))
    done = cli(*COMPARE, "--retries", 0, "--json")
    assert done.code == 1
    assert [(cell["score"], cell["cost"]) for cell in done.json["cells"]] == [(None, None)] * 3
    assert sum(cell["attempted"] for cell in done.json["cells"]) < 40


def test_a_refused_key_stops_the_sweep_at_once(cli, openai_server):
    server = openai_server(lambda _: failure(401, "Incorrect key: sk-not-to-be-logged"))
    done = cli(*COMPARE, "--concurrency", 2)
    assert (done.code, len(server.bodies) <= 2) == (2, True)
    assert "OPENAI_API_KEY" in done.err and "not-to-be-logged" not in done.err


def test_a_server_that_cuts_prompts_is_flagged(cli, openai_server):
    openai_server(lambda _: completion("Sorry.", usage=(700, 5)))
    result = cli(*COMPARE, "--tasks", 2, "--teams", "single,swarm", "--distractors", 2, "--json").json
    assert [cell["flags"].get("prompt_cut") for cell in result["cells"]] == [2, None]
    assert "truncated" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "tau-retial"], "Did you mean 'tau-retail'"),
        (["compare", "--teams", "single,swram"], "Did you mean 'swarm'"),
        (["compare", "--teams", "single,single"], "named twice"),
        (["compare", "--teams", "no_such_package:team"], "Cannot load"),
        (["compare", "--model", "acme:x"], "Unknown provider 'acme'"),
        (["compare", "--model", "anthropic:x"], "Set ANTHROPIC_API_KEY"),
        (["compare", "--model", "azure:x"], "AZURE_OPENAI_ENDPOINT"),
        (["compare", "--model", "vllm:x"], "Cannot reach"),
        (["compare", "--model", "vllm:x", "--max-cost", "1"], "--price vllm:x=INPUT,OUTPUT"),
        (["compare", "--model", "vllm:x", "--price", "vllm:y=1,2"], "not in use"),
        (["compare", "--price", "cheap"], "--price cannot be"),
        (["compare", "--distractors", "0,x"], "such as 0,2,6"),
        (["compare", "--distractors", "101"], "from 0 to 100"),
        (["compare", "--tasks", "0"], "--tasks cannot be 0"),
        (["compare", "--trials", "many"], "--trials"),
        (["compare", "--max-cost", "nan"], "--max-cost cannot be"),
        (["compare", "--max-episode-seconds", "0"], "above 0"),
        (["compare", "--workers", "2"], "embedded model"),
        (["compare", "--tems", "x"], "--teams"),
        (["compare", "--agents", "missing.py"], "Cannot read missing.py"),
        (["compare", "missing.csv"], "missing.csv"),
        (["compare", "missing.toml"], "Cannot read missing.toml"),
        (["compare", "--gate", "nowhere"], "no runs.sqlite"),
        (["compare", "tau-retail"], "data fetch"),
        (["report", "."], "no runs.sqlite"),
        (["rescore", "x.json", "--suite", "helpdesk"], "tau-retail"),
        (["data", "fetch", "tau"], "tau-bench"),
        (["copmare"], "compare"),
    ],
)
def test_bad_input_gets_a_short_message_before_anything_starts(cli, monkeypatch, tmp_path, arguments, message):
    monkeypatch.setenv("SCRIMMAGE_DATA", str(tmp_path))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("VLLM_BASE_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
        done = cli(*arguments)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert len(done.err.splitlines()) <= 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("wolves", "message"),
    [
        (["wolf_model=anthropic:w"], "ANTHROPIC_API_KEY"),
        (["wolf_model=openai:w", "--max-cost", 1], "--price openai:w="),
    ],
)
def test_a_suites_own_model_is_checked_and_priced_with_the_others(cli, openai_server, wolves, message):
    server = openai_server([])
    done = cli("compare", "mab-werewolf", "--model", "openai:x", "--price", "openai:x=1,1", "--option", *wolves)
    assert (done.code, message in done.err, server.bodies) == (2, True, [])


@pytest.mark.parametrize("flags", [(), ("--workers", "1")])
def test_the_trace_variable_sends_every_episode_before_the_command_ends(cli, openai_server, monkeypatch, flags):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    openai_server(lambda _: "No.")
    command = [sys.executable, "-m", "scrimmage", *COMPARE, "--tasks", "1", "--teams", "swarm", "--no-floor", *flags]
    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"http://127.0.0.1:{collector.server_port}/v1/traces")
        monkeypatch.setenv("SCRIMMAGE_TRACE", "1")
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        collector.shutdown()
    assert done.returncode == 0, done.stderr
    assert b"gpt-4o" in b"".join(received)


def test_programs_that_the_users_code_starts_do_not_spoil_the_json(tmp_path):
    (tmp_path / "a.py").write_text("import os, scrimmage\nos.system('echo noise')\nagents = [scrimmage.Agent('a')]")
    (tmp_path / "t.csv").write_text("input,expected\nq,a\n")
    command = [sys.executable, "-m", "scrimmage", "audit", "t.csv", "--agents", "a.py", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (json.loads(done.stdout)["tasks"], done.stderr) == (1, "noise\n")


def test_help_lists_every_suite(cli):
    assert set(SUITES) <= set(re.findall(r"[\w-]+", cli("compare", "--help").out))


def test_help_imports_nothing_heavy():
    program = "import sys; from scrimmage.cli.main import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "compare" in loaded
    assert not {"aiohttp", "numpy", "pydantic", "rich", "scipy"} & set(loaded)


@pytest.mark.embedded
def test_the_embedded_model_passes_some_episodes_and_is_called_a_demonstration(cli):
    done = cli("compare", "--tasks", 2, "--teams", "supervisor")
    assert cli("report", *Path("runs").iterdir(), "--json").json["cells"][0]["score"] > 0
    assert "only demonstrates the tool" in done.out and "--model openai:" in done.out
