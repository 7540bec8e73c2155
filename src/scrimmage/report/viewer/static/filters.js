// Choosing which episodes are listed.

import { go, opening } from "./address.js";
import { $, el, put } from "./dom.js";
import { caveat, found, isSearching } from "./search.js";
import { OUTCOMES, cellOf, teamOf } from "./words.js";

const CHOICES = {
  team: ["All teams", (episode) => [episode.team]],
  outcome: ["Any outcome", (episode) => [episode.outcome], (value) => OUTCOMES[value] ?? value],
  distractors: ["Any distractors", (episode) => [String(episode.distractors)], (value) => `${value} distractors`],
  reason: ["Any reason", (episode) => [episode.reason]],
  flag: ["Any flag", (episode) => episode.flags],
  tag: ["Any tag", (episode) => episode.tags],
};
export const FILTERS = [...Object.keys(CHOICES), "search", "tool", "cause", "disputed", "first", "second"];

$("#filters").addEventListener("input", ({ target }) => {
  go({ [target.name]: target.type === "checkbox" ? target.checked && "1" : target.value }, { replace: true });
});
$("#clear").addEventListener("click", () => go(Object.fromEntries(FILTERS.map((name) => [name, null]))));

export function drawFilters(episodes, chosen) {
  for (const [name, [any, valuesOf, shown = String]] of Object.entries(CHOICES)) {
    const options = [...new Set(episodes.flatMap(valuesOf))].filter(Boolean).map((value) => [value, shown(value)]);
    drawMenu(name, any, options, chosen[name], name === "distractors" ? 2 : 1);
  }
  const cells = [...new Map(episodes.map((episode) => [cellOf(episode), teamOf(episode)]))];
  drawMenu("first", "this team", cells, chosen.first, 2);
  drawMenu("second", "that team", cells, chosen.second, 2);
  $("#pair").hidden = $("#disputed").hidden = cells.length < 2 && !(chosen.first || chosen.second || chosen.disputed);
  $("#filters [name=search]").value = chosen.search ?? "";
  $("#filters [name=disputed]").checked = Boolean(chosen.disputed);
  $("#clear").hidden = !FILTERS.some((name) => chosen[name]);
}

/** The menus whose choices only the logs hold. */
export function drawSearchFilters(chosen) {
  const counted = (label, number) => `${label} (${number.toLocaleString("en")})`;
  drawMenu("tool", "Any tool", found.tools.map(([tool, number]) => [tool, counted(tool, number)]), chosen.tool);
  drawMenu("cause", "Any group of failure", found.causes.map(([cause, number, title]) => [cause, counted(title, number)]), chosen.cause);
  put($("#caveat"), isSearching(chosen) && caveat());
}

function drawMenu(name, any, options, current = "", fewest = 1) {
  const select = $(`#filters [name=${name}]`);
  const all = new Map([["", any], ...options]);
  if (!all.has(current)) all.set(current, current);
  // Replacing the options would close the menu under a reader who is following a sweep.
  const kept = new Map([...select.options].map((option) => [option.value, option]));
  for (const [value, option] of kept) if (!all.has(value)) option.remove();
  [...all].forEach(([value, label], position) => {
    const option = kept.get(value) ?? el("option", { value });
    if (option.text !== label) option.text = label;
    if (select.options[position] !== option) select.add(option, position);
  });
  if (select.value !== current) select.value = current;
  select.hidden = !current && options.length < fewest;
}

export function filtered(episodes, chosen) {
  const tests = Object.entries(CHOICES)
    .filter(([name]) => chosen[name])
    .map(([name, [, valuesOf]]) => (episode) => valuesOf(episode).includes(chosen[name]));
  if (isSearching(chosen)) tests.push((episode) => found.ids.has(episode.id));
  if (chosen.disputed) tests.push(disputed(episodes));
  const gaps = gapsBetween(episodes, chosen);
  if (gaps) tests.push((episode) => [chosen.first, chosen.second].includes(cellOf(episode)) && gaps.get(episode.task));
  return episodes.filter((episode) => tests.every((test) => test(episode)));
}

const TIE = 1e-9;
const isScored = (episode) => episode.score !== null;
const meanScore = (scored) => scored.reduce((sum, episode) => sum + episode.score, 0) / scored.length;

/** A test of whether teams' mean scores differ on an episode's task, at its level of distractors. */
function disputed(episodes) {
  const contest = (episode) => `${episode.distractors} ${episode.task}`;
  const open = new Set();
  for (const [name, played] of Map.groupBy(episodes.filter(isScored), contest)) {
    const means = [...Map.groupBy(played, (episode) => episode.team).values()].map(meanScore);
    if (Math.max(...means) - Math.min(...means) > TIE) open.add(name);
  }
  return (episode) => open.has(contest(episode));
}

/** For each task on which both chosen teams have a score, the first's lead over the second. Null unless two are chosen. */
export function gapsBetween(episodes, { first, second }) {
  if (!first || !second) return null;
  const [ours, theirs] = [first, second].map((cell) => Map.groupBy(episodes.filter((each) => isScored(each) && cellOf(each) === cell), (each) => each.task));
  const gaps = [...ours].filter(([task]) => theirs.has(task)).map(([task, played]) => [task, meanScore(played) - meanScore(theirs.get(task))]);
  return new Map(gaps.map(([task, gap]) => [task, Math.abs(gap) > TIE ? gap : 0]));
}

/** Gives the change of address that opens an episode. With two teams chosen, the other's stands beside it. */
export function opener(episodes, { first, second }) {
  const byTask = first && second ? Map.groupBy(episodes, (episode) => episode.task) : new Map();
  return (episode) => {
    const others = byTask.get(episode.task)?.filter((other) => cellOf(other) !== cellOf(episode)) ?? [];
    return opening(episode.id, (others.find((other) => isScored(other) && other.score !== episode.score) ?? others[0])?.id);
  };
}
