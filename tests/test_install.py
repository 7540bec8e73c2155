"""The tutorial's commands, run with a plain install outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.support.server import completion, tool_names

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tracker(body):
    """Knows about parcels, and nothing else."""
    offered, last = tool_names(body), body["messages"][-1]
    parcel = re.search(r"P\d+", json.dumps(body["messages"][1:]))
    if last["role"] == "tool" and "Transferred" not in last["content"]:
        return completion(last["content"])
    if parcel and "track_parcel" in offered:
        return completion(None, ("track_parcel", {"parcel_id": parcel[0]}))
    return completion(None, ("transfer_to_shipping", {})) if parcel else completion("I cannot say.")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_tutorial_works(source, tmp_path, openai_server):
    if source == "wheel":
        run(*UV, "build", "--wheel", ROOT, "--out-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        shutil.copytree(ROOT / "src", (clone := tmp_path / "clone") / "src")
        for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
            shutil.copy(ROOT / name, clone)
        run("sh", "-ec", "git init; git add .; git -c user.name=test -c user.email= commit -m All", cwd=clone)
        package = f"git+{clone.as_uri()}"
    run(*UV, "venv", "--python", sys.executable, tmp_path / "env")
    run(*UV, "pip", "install", "--python", tmp_path / "env", "-c", ROOT / "constraints.txt", package)
    (work := tmp_path / "work").mkdir()
    openai_server(tracker)
    there = {"cwd": work, "env": os.environ | {"PATH": f"{tmp_path}/env/bin:{os.environ['PATH']}", "PYTHONPATH": ""}}

    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/start/tutorial.md").read_text(), re.DOTALL | re.MULTILINE)
    script = re.sub(r"scrimmage compare .*", r"\g<0> --model openai:gpt-4o-mini", "".join(blocks))
    output = run("sh", "-ec", script, **there)
    assert "Best bet is" in output
    assert "Leeds" in output
    assert "<svg" in (work / "first/report.html").read_text()

    lacking = subprocess.run(["scrimmage", "export", "first", "--out", "a.parquet"], capture_output=True, **there)
    assert (lacking.returncode, b"pip install 'scrimmage[parquet]'" in lacking.stderr) == (2, True)

    command = ["scrimmage", "serve", "first/winner.toml", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **there) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+", line)))
            body = json.dumps({"messages": [{"role": "user", "content": "Where is parcel P41?"}]}).encode()
            request = urllib.request.Request(f"{url}/v1/chat/completions", body, {"Content-Type": "application/json"})
            with urllib.request.urlopen(request) as reply:
                assert "Lisbon" in json.load(reply)["choices"][0]["message"]["content"]
        finally:
            server.terminate()
