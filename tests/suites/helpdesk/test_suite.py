from scrimmage.suites.helpdesk.suite import helpdesk


def test_every_task_can_be_solved_and_none_is_free(cli):
    found = cli("audit", "helpdesk", "--json").json
    assert (found["do_nothing_passes"], found["reference_failures"], found["unchecked"]) == ([], [], [])
    assert found["tasks"] >= 60


def test_tasks_are_seeded_distinct_and_start_with_every_desk():
    tasks = helpdesk().tasks
    assert tasks == helpdesk().tasks
    assert len({task.messages for task in tasks}) == len(tasks)
    assert {len(task.messages) for task in tasks} == {1, 2, 3}
    assert [task.agent for task in tasks[:3]] == [agent.name for agent in helpdesk().agents]
