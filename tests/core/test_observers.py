from scrimmage import Agent, Hub, ScriptedModel
from scrimmage.core import observers
from scrimmage.core.events import RunEnded


async def test_an_observer_gets_each_run_up_to_its_ending(monkeypatch):
    runs = []
    monkeypatch.setattr(observers, "OBSERVERS", [lambda conversation: runs.append([]) or runs[-1].append])
    model = ScriptedModel(lambda request: "streamed" if request.watcher.on_text else "plain")
    agent = Agent("a", model=model)
    result = await agent.run("Hi")
    async with Hub([agent]) as hub:
        speech = await hub.speak(agent, "Hi")
    assert result.output == "plain"
    assert runs == [result.events, [*speech.events, RunEnded(sender="hub", status="ok")]]
