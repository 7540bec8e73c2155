import pytest

from scrimmage.suites.multiagentbench.database.server import find_programs
from scrimmage.suites.multiagentbench.database.suite import database
from scrimmage.util.errors import InputError


@pytest.fixture(scope="session")
def postgres():
    try:
        find_programs()
    except InputError as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def suite(data_folder, postgres):
    return database()


@pytest.fixture(scope="session")
def task_with(suite):
    return lambda *causes: next(task for task in suite.tasks if set(task.data.causes) == set(causes))
