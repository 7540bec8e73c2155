"""Whether an experiment may add episodes to a folder: its fingerprint against the one that the folder keeps."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec

from scrimmage.analysis.plan import Plan
from scrimmage.core.prompt import digest
from scrimmage.experiment import fingerprint
from scrimmage.experiment.code_changes.entries import PYTHON, CodeFingerprint, code_differences
from scrimmage.experiment.prepared import PreparedExperiment
from scrimmage.experiment.recheck import redo_rule_checks
from scrimmage.experiment.team_specs import TeamSpec
from scrimmage.harness.store import Store
from scrimmage.util.errors import InputError

OVERLOOKED = "episodes are mixed, as --resume-anyway let these change"
MOST_NAMED = 3


def first_release_teams(store: Store) -> set[str]:
    """The labels of those that version 0.1, which recorded no version, has scored."""
    return {episode.key.team for episode in store.summaries() if episode.score is not None and not episode.version}


class ResumeCheck:
    def __init__(self, prepared: PreparedExperiment) -> None:
        self._prepared, self._code = prepared, CodeFingerprint()
        self.entries: fingerprint.Fingerprint = {}
        """What the folder is to keep."""
        self._overlooked: list[str] = []

    def default_folder(self) -> Path:
        """Named by its fingerprint, so that the same command finds it again and a changed prompt starts another."""
        prepared = self._prepared
        name = re.sub(r"\W+", "-", prepared.suite.name).strip("-")[:60]
        terms = [fingerprint.shared_fingerprint(prepared), prepared.experiment.stop_early]
        released, current = (
            Path("runs", f"{name}-{digest(msgspec.json.encode(parts))[:8]}")
            for parts in (terms, [*terms, self._code.shared(prepared)])
        )
        return released if released.exists() else current

    async def open(self, store: Store) -> None:
        """Raises `InputError`, and changes nothing, if the folder's episodes were played under other terms."""
        prepared, self._folder = self._prepared, store.folder
        self.entries = (store.setting(fingerprint.SETTING) or {}) if store.has_finished_episodes() else {}
        if change := fingerprint.scoring_change(self.entries, prepared.suite):
            raise InputError(
                f"{self._folder} {change}, so old and new scores cannot be pooled.\n"
                "Give another --out. `scrimmage report` and `view` still open this folder."
            )
        is_released = bool(self.entries) and PYTHON not in self.entries
        if is_released:
            self._accept_new_checks()
        prepared.keep_first_release_options(first_release_teams(store))
        self._extend(fingerprint.full_fingerprint(prepared), self._code.full(prepared))
        self.entries[fingerprint.SCORING_VERSION] = str(prepared.suite.scoring_version)
        if is_released:
            await self._redo_checks(store)

    def add_team(self, spec: TeamSpec) -> None:
        self._extend(fingerprint.team_fingerprint(self._prepared, spec), self._code.team(self._prepared, spec))

    def note_in(self, plan: Plan) -> None:
        """Have every report of the folder name the options that were kept, and what `resume_anyway` let through."""
        for spec in (spec for spec in self._prepared.team_specs if spec.kept_options):
            kept = ", ".join(f"{name}={value}" for name, value in spec.kept_options.items())
            plan.setup[f"options of {spec.label}"] = f"{kept}, as in its episodes from version 0.1"
        earlier = plan.setup[OVERLOOKED].split("; ") if OVERLOOKED in plan.setup else []
        if changes := list(dict.fromkeys([*earlier, *self._overlooked[:MOST_NAMED]])):
            plan.setup[OVERLOOKED] = "; ".join(changes)

    def close(self) -> None:
        """What the episodes themselves changed, such as a tool's cache, is no edit by the user."""
        self._code.digests.discount_changes()

    def _extend(self, terms: fingerprint.Fingerprint, code: fingerprint.Fingerprint) -> None:
        code |= self._code.causes()
        in_code = code_differences(self.entries, code)
        if changed := fingerprint.differences(self.entries, terms):
            raise self._refusal(changed, "")
        if in_code and not self._prepared.experiment.resume_anyway:
            raise self._refusal(in_code, " If it cannot alter an episode, add --resume-anyway.")
        self._overlooked += in_code
        self.entries |= terms | code

    def _refusal(self, changed: list[str], advice: str) -> InputError:
        more = f", and {len(changed) - MOST_NAMED} more" if len(changed) > MOST_NAMED else ""
        return InputError(
            f"{self._folder} holds a sweep run under other terms. Changed: {'; '.join(changed[:MOST_NAMED])}{more}.\n"
            f"Undo that to resume it, or give another --out.{advice}"
        )

    def _accept_new_checks(self) -> None:
        """A task is the same if it only gained checks from columns that the first release did not read."""
        suite = self._prepared.suite
        for task in suite.tasks:
            name, unforbidden = fingerprint.task_entry(task.id), replace(task, forbidden_calls=())
            as_read = (unforbidden, replace(unforbidden, expected=()), replace(unforbidden, expected_calls=()))
            if name in self.entries and self.entries[name] in map(fingerprint.task_hash, as_read):
                self.entries[name] = fingerprint.task_hash(task)

    async def _redo_checks(self, store: Store) -> None:
        """For all its tasks, since its report shows more than this run may ask for."""
        suite, plan = self._prepared.suite, Plan.of(store)
        same = [t for t in suite.tasks if self.entries.get(fingerprint.task_entry(t.id)) == fingerprint.task_hash(t)]
        if changed := await redo_rule_checks(store, suite, same):
            plan.setup["scores changed by redoing the first release's rule checks"] = f"{changed:,}"
        plan.do_nothing, plan.blind = {}, {}
        store.save_settings({"plan": plan})
