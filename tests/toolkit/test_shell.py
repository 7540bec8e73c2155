import pytest

from scrimmage import Agent, ScriptedModel
from scrimmage.sandbox.settings import Sandbox
from scrimmage.toolkit import shell
from tests.support.sandboxes import BACKENDS, coder, track_workers
from tests.support.scripts import call, results


async def outputs(tool, *commands):
    model = ScriptedModel([*(call("shell", command=command) for command in commands), "Done."])
    result = await Agent("a", tools=[tool], model=model).run("go")
    return [r.text for r in results(result.events)], result.files


@pytest.mark.parametrize("backend", BACKENDS)
async def test_commands_share_the_work_folder_and_see_nothing_else(backend, tmp_path):
    (tmp_path / "diary").write_text("private")
    commands = ("printf 'b\\na\\n' > list", "sort list | tr -d '\\n'", f"cat {tmp_path}/diary")
    (wrote, read, refused), files = await outputs(shell(sandbox=Sandbox(backend)), *commands)
    assert (wrote, read, files) == ("The command succeeded and printed nothing.", "ab", {"list": b"b\na\n"})
    assert refused.endswith("[exit status 1]")
    assert "private" not in refused


async def test_a_command_that_hangs_is_stopped_and_none_leaves_a_process(monkeypatch):
    footprints = track_workers(monkeypatch)
    (hung, _), _ = await outputs(shell(timeout=1), "echo started; sleep 600", "sleep 600 &")
    assert hung == "Error: The code was stopped because it timed out after 1 seconds.\nstarted"
    footprints.assert_gone()


async def test_a_code_agent_and_its_shell_share_files():
    agent = coder("open('note', 'w').write('hello'); final_answer(shell('cat note'))", tools=[shell()])
    assert (await agent.run("go")).output == "hello"
