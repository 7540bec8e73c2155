// The first page: a task to a row, a team to a column, and a square for each trial.

import { link, opening } from "./address.js";
import { el, paged } from "./dom.js";
import { meanScore } from "./filters.js";
import { OUTCOMES, count, mark, teamOf, titleOf } from "./words.js";

const ROWS = 20;
const cellOf = (episode) => `${episode.distractors} ${episode.team}`;

export function overview(sweep, episodes, chosen, rowsAtLeast) {
  if (!episodes.length) {
    return el("p.empty", sweep.episodes.length ? "No episode matches these filters." : "No episode has ended yet. Each will appear here when it does.");
  }
  const place = (episode) => episode.distractors * 1e6 + sweep.teams.indexOf(episode.team);
  const cells = [...Map.groupBy(episodes, cellOf).values()].sort(([a], [b]) => place(a) - place(b));
  const square = (episode) => el("a", { href: link(opening(episode.id), chosen), title: titleOf(episode) }, mark(episode));
  const row = ([task, played]) => {
    const byCell = Map.groupBy(played, cellOf);
    return el("tr", el("th", { scope: "row" }, task), cells.map(([first]) => el("td", byCell.get(cellOf(first))?.map(square))));
  };
  const body = el("tbody");
  const tasks = [...Map.groupBy(episodes, (episode) => episode.task)];
  paged(body, tasks, row, ROWS)(rowsAtLeast - ROWS);
  const outcomes = Map.groupBy(episodes, (episode) => episode.outcome);
  return el("section.overview",
    el("h1", `${count(tasks.length, "task")}, ${count(episodes.length, "episode")}`),
    el("p.quiet", "Each square opens an episode.", cells.some(([first]) => first.distractors) && " A plus gives the number of distractors.",
      sweep.has_report && " These are plain means: the report says which gaps are more than noise."),
    sweep.tiny_model && el("p.notice", "The embedded model only demonstrates the tool. Its scores are no evidence about architectures."),
    el("p.legend", Object.entries(OUTCOMES).map(([outcome, word]) =>
      outcomes.has(outcome) && el("span", mark({ outcome }), ` ${outcomes.get(outcome).length.toLocaleString("en")} ${word}`))),
    el("table", el("thead", el("tr", el("th", "Task"), cells.map(heading))), body));
}

function heading(episodes) {
  const scored = episodes.filter((episode) => episode.score !== null);
  const mean = scored.length ? `${Math.round(100 * meanScore(scored))}%` : null;
  return el("th", { scope: "col" }, teamOf(episodes[0]),
    el("div.quiet", mean ? `${mean} of ${scored.length.toLocaleString("en")}` : "not scored"),
    mean && el("div.bar", { "--share": mean }));
}
