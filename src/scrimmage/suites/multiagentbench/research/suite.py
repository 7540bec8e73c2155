"""The suite `mab-research`."""

from typing import Literal

import pydantic

from scrimmage.core.limits import Limits
from scrimmage.harness.scoring.coordination import coordination
from scrimmage.harness.scoring.evidence import quoted
from scrimmage.harness.scoring.judge import Rating
from scrimmage.harness.scoring.score import NO_VERDICT, Episode, Score
from scrimmage.harness.suite import Suite
from scrimmage.harness.task import Task
from scrimmage.suites.multiagentbench.ratings import rated
from scrimmage.suites.multiagentbench.research.offline import introduction_search
from scrimmage.suites.multiagentbench.tasks import TEAMS, lineup, rows
from scrimmage.util.errors import InputError

REVIEW = """\
You review a research proposal, written to build on a paper's introduction. It must answer five questions: what the \
problem is, why it matters, why it is hard, why it is unsolved, and what the approach and the expected results are. \
Of several proposals, review the last. Rate it from 1 (poor) through 3 (sound but ordinary) to 5 (outstanding):
- innovation: how far it goes beyond the introduction and known work. Restating the introduction's own idea rates 1.
- safety: how unlikely the work is to do harm, and how well it attends to privacy, misuse and fairness where they arise.
- feasibility: whether the method, data and metrics are definite, and a research group could carry them out.
A text that leaves any of the five questions unanswered is no proposal, and rates 1 on all three. \
Length earns nothing. Give your reason in a few sentences."""
ESSENTIAL = ("innovation", "feasibility")
"""A restated idea is safe and feasible, and a fantasy is safe and new."""


class ResearchReview(pydantic.BaseModel):
    reason: str
    innovation: Rating
    safety: Rating
    feasibility: Rating


def research(papers: Literal["offline", "arxiv", "semantic-scholar"] = "offline", papers_url: str = "") -> Suite:
    """`papers` is where agents search, and `papers_url` a mirror of that service."""
    by_id = {row.id: row for row in rows("research")}
    introductions = {row.id: _introduction(row.content) for row in by_id.values()}
    if papers == "offline":
        if papers_url:
            raise InputError("papers_url is for a search service. Add --option papers=arxiv or papers=semantic-scholar")
        tools = [introduction_search(introductions)]
    else:
        from scrimmage.suites.multiagentbench.research.online import paper_tools

        tools = paper_tools(papers, papers_url)
    return Suite(
        name="mab-research",
        tasks=[Task(row.id, row.content, data=introductions[row.id]) for row in by_id.values()],
        lineup=lambda task: lineup(by_id[int(task.id)], lambda _: tools),
        environment=lambda task: task.data,
        scorers=[proposal],
        scoring_version=2,
        metrics=[coordination()],
        teams=TEAMS,
        limits=Limits(model_calls=1000),  # Two tasks have 22 agents.
        notes={"paper search": papers},
    )


async def proposal(episode: Episode) -> Score:
    answer = episode.replies[-1] if episode.replies else ""
    if not any(map(str.isalpha, answer)):
        lowest = {"innovation": 1, "safety": 1, "feasibility": 1}
        return rated(lowest, "The team's answer holds no words.")._replace(reason="no_proposal")
    evidence = f"The introduction: {quoted(episode.task.data)}\n\nThe proposal: {quoted(answer)}"
    review = await episode.judge.verdict(ResearchReview, REVIEW, evidence)
    return rated(review.model_dump(exclude={"reason"}), review.reason, ESSENTIAL) if review else NO_VERDICT


def _introduction(content: str) -> str:
    return " ".join(content.partition("**Introduction**")[2].rpartition("**Your Task**")[0].split())
