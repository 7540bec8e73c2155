from functools import partial

import pytest

from scrimmage import Agent, InputError, ScriptedModel, Suite, Task, compare, load, rejudge
from scrimmage.experiment import fingerprint
from scrimmage.experiment.replay.setup import prepare_again
from scrimmage.harness.store import Store

run = partial(compare, teams="single", model=ScriptedModel(lambda _: "No."), progress=False, floor=False)


def suite(version):
    return Suite("quiz", [Task(1, "Well?", expected="No")], [Agent("a")], scoring_version=version)


def test_a_folder_resumes_only_under_the_version_that_scored_it(tmp_path):
    run(suite(2), out=tmp_path)
    with pytest.raises(InputError, match=r"version 2 of the scoring rules of quiz.*version 3.*\nGive another --out"):
        run(suite(3), out=tmp_path, trials=3, resume_anyway=True)
    assert len(run(suite(2), out=tmp_path, trials=2).episodes) == 2


def test_a_baseline_of_another_version_is_refused(tmp_path):
    run(suite(1), out=tmp_path / "old")
    with pytest.raises(InputError, match=r"version 1 of the scoring rules.*Play a new baseline"):
        run(suite(2), out=tmp_path / "new", gate=tmp_path / "old")


@pytest.mark.parametrize("name", ["mab-bargaining", "mab-coding", "mab-research"])
def test_a_released_folder_of_a_suite_that_now_scores_differently_is_refused_and_still_opens(tmp_path, name):
    run(suite(1), out=tmp_path)
    with Store(tmp_path, write=True) as store:  # The first release stored no version.
        store.save_settings({fingerprint.SETTING: {"the suite": name}})
    with pytest.raises(InputError, match=f"version 1 of the scoring rules of {name}"):
        run(name, out=tmp_path, tasks=1)
    assert len(load(tmp_path).episodes) == 1


def test_a_rerun_says_that_its_episode_was_scored_by_other_rules(tmp_path):
    (episode,) = run(suite(1), out=tmp_path).episodes
    settings = {"suite": suite(2), "model": run.keywords["model"]}
    with Store(tmp_path) as store:
        _, notes = prepare_again(store, episode.key, settings, named=True)
    assert notes == [
        "The stored episode was scored by version 1 of the scoring rules of quiz, which are now at version 2."
    ]


def test_rejudging_says_that_the_rules_have_changed_too(tmp_path):
    run(suite(1), out=tmp_path / "old")
    notes = rejudge(tmp_path / "old", suite=suite(2), out=tmp_path / "new", progress=False).notes
    assert any("version 1 of the scoring rules of quiz, which are now at version 2" in note for note in notes)
