// The first page: a task to a row, a team to a column, and a square for each trial.

import { link } from "./address.js";
import { el, paged } from "./dom.js";
import { FILTERS, gapsBetween, opener } from "./filters.js";
import { progress, stopped } from "./progress.js";
import { caveat, found, isSearching } from "./search.js";
import { OUTCOMES, cellOf, count, mark, teamOf, titleOf } from "./words.js";

const ROWS = 20;

export function overview(sweep, episodes, chosen, rowsAtLeast) {
  const context = [sweep.state && el("p.progress", progress(sweep)), stopped(sweep), pairing(sweep.episodes, chosen)];
  if (!episodes.length) return el("section.overview", context, el("p.empty", whyEmpty(sweep, chosen)));
  const isFiltered = FILTERS.some((name) => chosen[name]) && episodes.length < sweep.episodes.length;
  const scores = new Map(sweep.scores.map((cell) => [cellOf(cell), cell]));
  const whole = isFiltered ? Map.groupBy(sweep.episodes, cellOf) : null;
  const opening = opener(episodes, chosen);
  const place = (episode) => episode.distractors * 1e6 + sweep.teams.indexOf(episode.team);
  const cells = [...Map.groupBy(episodes, cellOf).values()].sort(([a], [b]) => place(a) - place(b));
  const square = (episode) => el("a", { href: link(opening(episode), chosen), "data-id": episode.id, title: titleOf(episode) }, mark(episode));
  const row = ([task, played]) => {
    const byCell = Map.groupBy(played, cellOf);
    return el("tr", el("th", { scope: "row" }, task), cells.map(([first]) => el("td", byCell.get(cellOf(first))?.map(square))));
  };
  const body = el("tbody");
  const tasks = [...Map.groupBy(episodes, (episode) => episode.task)];
  paged(body, tasks, row, ROWS)(rowsAtLeast - ROWS);
  const outcomes = Map.groupBy(episodes, (episode) => episode.outcome);
  return el("section.overview",
    el("h1", `${count(tasks.length, "task")}, ${count(episodes.length, "episode")}`, isFiltered && el("span.quiet", ` of ${sweep.episodes.length.toLocaleString("en")}, filtered`)),
    context,
    el("p.quiet", "Each square opens an episode.", cells.some(([first]) => first.distractors) && " A plus gives the number of distractors.",
      scores.size > 0 && ` A team's score is its mean over all its tasks${isFiltered ? ", whatever the filters" : ""}. The report says which gaps are more than noise.`),
    isSearching(chosen) && caveat() && el("p.notice", caveat()),
    sweep.is_search && el("p.notice", "A search plays promising teams more, so these means are over different tasks and flatter the leader. The report corrects for both."),
    sweep.tiny_model && el("p.notice", "The embedded model only demonstrates the tool. Its scores are no evidence about architectures."),
    el("p.legend", Object.entries(OUTCOMES).map(([outcome, word]) =>
      outcomes.has(outcome) && el("span", mark({ outcome }), ` ${outcomes.get(outcome).length.toLocaleString("en")} ${word}`))),
    el("table", el("thead", el("tr", el("th", "Task"), cells.map((shown) => heading(shown, scores, whole)))), body));
}

function heading(shown, scores, whole) {
  const cell = cellOf(shown[0]);
  const { score, tasks } = scores.get(cell) ?? {};
  return el("th", { scope: "col" }, teamOf(shown[0]),
    el("div.quiet", score ? `${score} over ${whole ? "all " : ""}${count(tasks, "task")}` : "not scored"),
    score && el("div.bar", { "--share": score }),
    whole && el("div.quiet.part", `${shown.length.toLocaleString("en")} of ${count(whole.get(cell).length, "episode")} shown`));
}

function whyEmpty(sweep, chosen) {
  if (!sweep.episodes.length) return "No episode has ended yet. Each will appear here when it does.";
  if (!isSearching(chosen)) return "No episode matches these filters.";
  return found.isPending ? "Searching…" : found.problem ?? `No episode matches these filters. ${caveat()}`;
}

function pairing(episodes, chosen) {
  const gaps = gapsBetween(episodes, chosen);
  if (!gaps) return null;
  const [first, second] = [chosen.first, chosen.second].map((cell) => episodes.find((episode) => cellOf(episode) === cell));
  if (!first || !second || first === second) return el("p.notice", "Choose two different teams of this folder.");
  const number = (sign) => [...gaps.values()].filter((gap) => Math.sign(gap) === sign).length.toLocaleString("en");
  return el("p.pairing", `Of ${count(gaps.size, "task")} with a score for both, `, el("b", teamOf(first)), ` did better on ${number(1)} and `,
    el("b", teamOf(second)), ` on ${number(-1)}. They are level on ${number(0)}.`);
}
