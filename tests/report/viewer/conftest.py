import shutil

import pytest
from playwright.sync_api import sync_playwright

from scrimmage.report.viewer.server import Viewer
from scrimmage.util.event_loop import in_background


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

    def open_folder(folder, place=""):
        own.append(viewer(folder))
        tab.goto(own[-1] + place)
        return tab

    yield open_folder
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1400, "height": 900})
    for name, watcher in watchers.items():
        tab.remove_listener(name, watcher)
    assert problems == []
