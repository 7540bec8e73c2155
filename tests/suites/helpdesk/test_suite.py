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


def test_every_linked_task_can_be_solved_and_none_is_free(cli):
    found = cli("audit", "helpdesk", "--split", "linked", "--json").json
    assert (found["do_nothing_passes"], found["reference_failures"], found["tasks"]) == ([], [], 24)


def test_a_linked_task_needs_one_desks_result_at_another_and_then_the_first_again():
    suite = helpdesk("linked")
    desk_of = {tool.name: agent.name for agent in suite.agents for tool in agent.tools}
    for task in suite.tasks:
        (lookup, asked), (second, arguments), (third, _) = task.data.solution
        assert desk_of[lookup] == desk_of[third] == task.agent != desk_of[second]
        (unsaid,) = (value for value in arguments.values() if str(value) not in " ".join(task.messages))
        (key,) = asked.values()
        assert unsaid in task.data.records[f"{lookup.removeprefix('get_')}s"][key].values()


def test_an_unknown_split_is_refused(cli):
    done = cli("audit", "helpdesk", "--split", "link")
    assert (done.code, "'linked'" in done.err) == (2, True)
