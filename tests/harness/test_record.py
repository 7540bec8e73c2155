from scrimmage import ScriptedModel, teams
from scrimmage.core.events import ModelCall
from scrimmage.harness.record import Split, split_tokens
from tests.support.scripts import shop, travel


async def test_choosing_an_agent_through_a_schema_is_routing():
    model = ScriptedModel(['{"agent": "shop"}', "It has shipped."])
    events = (await teams.switchboard([shop, travel], model=model).run("Order 17?")).events
    choice, answer = (event.usage.tokens for event in events if isinstance(event, ModelCall))
    assert split_tokens(events) == Split(work=answer, routing=choice, relaying=0)
