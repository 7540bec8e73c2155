import asyncio
import random

import pytest

from scrimmage import Agent, Model, Reply, Task, Usage, acompare, teams


class Metered(Model):
    """A token costs a tenth of a cent. Each message says how many tokens its reply takes."""

    name, price = "metered", (0, 1000)

    def __init__(self):
        self.spent, self.running, self.most = 0, 0, 0

    async def complete(self, request):
        self.running += 1
        self.most = max(self.most, self.running)
        tokens = int(request.messages[-1].text.split()[-1])
        for _ in range(tokens % 7 + 3):
            await asyncio.sleep(0)
        self.running -= 1
        self.spent += tokens / 1000
        return Reply(text=f"done {tokens}", usage=Usage(input_tokens=0, output_tokens=tokens))


async def sweep(folder, tasks, **settings):
    model = Metered()
    tasks = [Task(n, [str(tokens) for tokens in turns], expected="done") for n, turns in enumerate(tasks)]
    settings = {"teams": "single", "floor": False, "progress": False} | settings
    return model, await acompare(tasks, agents=[Agent("a")], model=model, out=folder, **settings)


@pytest.mark.parametrize("seed", range(6))
async def test_the_cap_holds_to_one_episode_when_later_tasks_are_far_dearer(tmp_path, seed):
    draw = random.Random(seed)
    cheap = [[1]] * draw.choice([1, 5, 70])
    dear = [[draw.randint(200, 3000) for _ in range(draw.randint(1, 6))] for _ in range(70)]
    model, result = await sweep(tmp_path, cheap + dear, max_cost=10, concurrency=draw.choice([4, 64]))
    assert 10 <= model.spent <= 10 + max(episode.spent for episode in result.episodes)
    assert (result.sweep.state, result.sweep.spent) == ("capped", pytest.approx(model.spent))
    assert result.remaining == len(cheap + dear) - result.cells[0].scored
    assert result.cells[0].score == 1  # An episode that was cut short is no failure.


async def test_cut_episodes_are_played_when_the_cap_is_raised(tmp_path):
    tasks = [[1]] * 3 + [[1000] * 4] * 10
    _, capped = await sweep(tmp_path, tasks, max_cost=10)
    assert "max_cost" in {episode.reason for episode in capped.episodes}
    _, whole = await sweep(tmp_path, tasks, max_cost=1000)
    assert (whole.cells[0].scored, whole.remaining, whole.sweep.state) == (13, 0, "finished")


async def test_a_distant_cap_costs_no_concurrency(tmp_path):
    chosen = {"one": teams.single, "other": teams.sequential}
    model, _ = await sweep(tmp_path, [[100]] * 20, teams=chosen, max_cost=1000, concurrency=16)
    assert model.most >= 12
