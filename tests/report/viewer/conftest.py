import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scrimmage import ScriptedModel, Suite, Task, compare
from scrimmage.harness.scoring.state_diff import compare_state
from scrimmage.report.viewer.server import Viewer
from scrimmage.util.event_loop import in_background
from tests.support.scripts import call, shop, travel
from tests.support.viewing import off_thread

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def sweep(tmp_path_factory):
    """Both teams pass task 0. On task 1 the swarm's shop gives a wrong answer."""

    def answer(request):
        if "order_status" not in request.tool_names:
            return call("transfer_to_shop")
        if not any(message.text.startswith('{"order"') for message in request.messages):
            return call("order_status", order_id="17")
        return "lost" if "transfer_to_travel" in request.tool_names and "1" in request.messages[0].text else "shipped"

    def scorer(episode):
        return compare_state({"order": {"status": "shipped"}}, {"order": {"status": episode.output}})

    tasks = [Task(number, f"Question {number}", tags=[f"tag{number}"]) for number in (0, 1)]
    suite = Suite("orders", tasks, [shop, travel], scorers=[scorer], metrics=[lambda _: {"patience": 0.25}])
    out = tmp_path_factory.mktemp("sweep")
    off_thread(compare, suite, teams="single,swarm", model=ScriptedModel(answer), out=out)
    return out


@pytest.fixture
def viewer():
    """Serves a folder, and gives its address."""
    started = []

    def start(folder):
        server = Viewer(folder, 0)
        started.append(in_background(server.serve()))
        return server.url

    yield start
    for serving in started:
        serving.cancel()


# Not for the session: while playwright runs, no other test can start an event loop in this thread.
@pytest.fixture(scope="module")
def tab():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page(viewport={"width": 1400, "height": 900})


@pytest.fixture
def browse(tab, viewer):
    """Opens a folder in Chromium. The test fails if a script throws, or the page asks for anything from elsewhere."""
    problems, own = [], ["data:"]
    watchers = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: "Content Security Policy" in message.text and problems.append(message.text),
        "request": lambda request: request.url.startswith(tuple(own)) or problems.append(request.url),
    }
    for name, watcher in watchers.items():
        tab.on(name, watcher)

    def open_folder(folder, place="", url=None):
        own.append(url or viewer(folder))
        tab.goto(own[-1] + place)
        return tab

    yield open_folder
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1400, "height": 900})
    for name, watcher in watchers.items():
        tab.remove_listener(name, watcher)
    assert problems == []
