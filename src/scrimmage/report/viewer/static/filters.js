// Choosing which episodes are listed.

import { go } from "./address.js";
import { $, el, put } from "./dom.js";
import { OUTCOMES } from "./words.js";

const CHOICES = {
  team: ["All teams", (episode) => [episode.team]],
  outcome: ["Any outcome", (episode) => [episode.outcome], (value) => OUTCOMES[value] ?? value],
  distractors: ["Any distractors", (episode) => [String(episode.distractors)], (value) => `${value} distractors`],
  reason: ["Any reason", (episode) => [episode.reason]],
  flag: ["Any flag", (episode) => episode.flags],
  tag: ["Any tag", (episode) => episode.tags],
};
export const FILTERS = [...Object.keys(CHOICES), "search", "disputed"];

$("#filters").addEventListener("input", ({ target }) => {
  go({ [target.name]: target.type === "checkbox" ? target.checked && "1" : target.value }, { replace: true });
});
$("#clear").addEventListener("click", () => go(Object.fromEntries(FILTERS.map((name) => [name, null]))));

export function drawFilters(episodes, chosen) {
  for (const [name, [any, valuesOf, shown = String]] of Object.entries(CHOICES)) {
    const found = new Set(episodes.flatMap(valuesOf));
    const values = [...new Set([...found, chosen[name]])].filter(Boolean);
    const select = $(`#filters [name=${name}]`);
    // Redrawing would close the menu under a reader who is following a sweep.
    if (select.dataset.values !== JSON.stringify(values)) {
      select.dataset.values = JSON.stringify(values);
      put(select, el("option", { value: "" }, any), values.map((value) => el("option", { value }, shown(value))));
    }
    if (select.value !== (chosen[name] ?? "")) select.value = chosen[name] ?? "";
    select.hidden = !chosen[name] && values.length < (name === "distractors" ? 2 : 1);
  }
  $("#filters [name=search]").value = chosen.search ?? "";
  $("#filters [name=disputed]").checked = Boolean(chosen.disputed);
  $("#clear").hidden = !FILTERS.some((name) => chosen[name]);
}

export function filtered(episodes, chosen) {
  const tests = Object.entries(CHOICES)
    .filter(([name]) => chosen[name])
    .map(([name, [, valuesOf]]) => (episode) => valuesOf(episode).includes(chosen[name]));
  for (const word of chosen.search?.toLowerCase().split(/\s+/) ?? []) {
    tests.push((e) => ["task", e.task, e.team, e.reason, ...e.tags, ...e.flags].join(" ").toLowerCase().includes(word));
  }
  if (chosen.disputed) tests.push(disputed(episodes));
  return episodes.filter((episode) => tests.every((test) => test(episode)));
}

export const meanScore = (scored) => scored.reduce((sum, episode) => sum + episode.score, 0) / scored.length;

/** A test of whether teams' mean scores differ on an episode's task, at its level of distractors. */
function disputed(episodes) {
  const contest = (episode) => `${episode.distractors} ${episode.task}`;
  const open = new Set();
  for (const [name, played] of Map.groupBy(episodes.filter((episode) => episode.score !== null), contest)) {
    const means = [...Map.groupBy(played, (episode) => episode.team).values()].map(meanScore);
    if (Math.max(...means) - Math.min(...means) > 1e-9) open.add(name);
  }
  return (episode) => open.has(contest(episode));
}
