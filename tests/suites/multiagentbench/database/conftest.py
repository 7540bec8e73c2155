import pytest

from scrimmage.suites.multiagentbench.database.suite import database


@pytest.fixture(scope="session")
def suite(data_folder):
    return database()


@pytest.fixture(scope="session")
def task_with(suite):
    return lambda *causes: next(task for task in suite.tasks if set(task.data.causes) == set(causes))
