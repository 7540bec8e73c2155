// Keeps the page in step with its address, and with the folder.

import { get, go, link, opening, place } from "./address.js";
import { $, el, put } from "./dom.js";
import { episodeView } from "./episode.js";
import { FILTERS, drawFilters, filtered } from "./filters.js";
import { drawList, markCurrent } from "./list.js";
import { overview } from "./overview.js";
import { joined, titleOf } from "./words.js";

const POLL_MS = 1500;
const ROOM_FOR_A_PANEL = 930;
const MOST_RIVALS = 500;
const main = $("main");
let sweep, listed, views = [];
const drawn = {};

/** Whether a part of the page shows something other than `state`, which it is then taken to show. */
function isStale(part, state) {
  const before = drawn[part];
  drawn[part] = JSON.stringify(state);
  return drawn[part] !== before;
}

const byId = (id) => sweep.episodes.find((episode) => episode.id === id);

async function draw() {
  if (!sweep) return;
  const here = place();
  const chosen = Object.fromEntries(FILTERS.map((name) => [name, here[name]]));
  const refiltered = isStale("filters", chosen);
  const moved = isStale("episodes", [here.episode, here.beside]);
  const grew = isStale("revision", sweep.revision);
  if (refiltered || grew) {
    listed = filtered(sweep.episodes, chosen);
    drawFilters(sweep.episodes, chosen);
    drawList(listed, sweep.episodes.length, chosen, { keepPlace: !refiltered });
  }
  markCurrent(listed, here.episode, { scroll: moved });
  $("#home").href = link({}, chosen);
  document.body.classList.toggle("reading", Boolean(here.episode));
  const ids = here.episode ? [here.episode, here.beside].filter(Boolean) : [];
  const current = ids.map(byId);
  document.title = joined(current[0] && titleOf(current[0]), sweep.name, "scrimmage");
  if (isStale("main", ids.length ? [ids, current] : [chosen, sweep.revision])) {
    const mine = drawn.main;
    const loaded = await Promise.all(ids.map((id) => get("episode", { id }).catch((error) => error)));
    if (mine !== drawn.main) return;
    const top = moved ? 0 : main.scrollTop;
    views = loaded.map((episode, side) => viewOf(episode, ids[1 - side]));
    const rows = main.querySelectorAll(".overview tbody tr").length;
    put(main, ids.length ? [el("div.toolbar"), el("div.sides", views.map((view) => view.node))] : overview(sweep, listed, chosen, rows));
    main.scrollTop = top;
    // So that the arrow keys scroll it, and Tab does not have to pass the whole list.
    if (moved && !document.activeElement.matches("input, select")) main.focus({ preventScroll: true });
    drawn.event = drawn.toolbar = undefined;
  }
  const others = rivals(current[0]);
  if ($(".toolbar") && isStale("toolbar", [others, chosen])) put($(".toolbar"), toolbar(others, here));
  if (isStale("event", here.event) && here.event) views[0]?.reveal?.(Number(here.event));
}

function viewOf(episode, beside) {
  if (episode instanceof Error) return { node: el("p.empty", episode.message) };
  const linkTo = (event) => link({ episode: episode.id, beside, event });
  return episodeView(episode, { linkTo, hasRoom: !beside && main.clientWidth >= ROOM_FOR_A_PANEL });
}

/** The same task's other episodes, the most telling comparison first. */
function rivals(episode) {
  const distance = (other) =>
    8 * (other.team === episode.team) + 4 * (other.distractors !== episode.distractors) + 2 * (other.outcome === episode.outcome) + (other.trial !== episode.trial);
  return sweep.episodes.filter((other) => other.task === episode?.task && other !== episode).sort((a, b) => distance(a) - distance(b)).slice(0, MOST_RIVALS);
}

function toolbar(others, here) {
  const option = (other) => el("option", { value: other.id, selected: other.id === here.beside }, titleOf(other));
  return [
    el("a", { href: link(opening(null)) }, "← Overview"),
    others.length > 0 && el("label", "Side by side with ",
      el("select", { name: "beside", change: ({ target }) => go({ beside: target.value }) }, el("option", { value: "" }, "nothing"), others.map(option))),
  ];
}

function accept(update) {
  const known = new Set(sweep?.episodes.map((episode) => episode.id));
  const fresh = sweep ? update.episodes.filter((episode) => !known.has(episode.id)) : [];
  const [tasks, teams] = [update.tasks, update.teams].map((names) => new Map(names.map((name, index) => [name, index])));
  const order = (places, a, b) => (places.get(a) ?? places.size) - (places.get(b) ?? places.size);
  update.episodes.sort((a, b) => order(tasks, a.task, b.task) || a.distractors - b.distractors || order(teams, a.team, b.team) || a.trial - b.trial);
  sweep = update;
  put($("#name"), sweep.name);
  put($("#setup"), joined(...Object.entries(sweep.setup).map(([name, value]) => `${name}: ${value}`)));
  $("#report").hidden = !sweep.has_report;
  const matching = new Set($("#follow").checked ? filtered(sweep.episodes, place()) : []);
  const newest = fresh.findLast((episode) => matching.has(episode));
  if (newest) go(opening(newest.id), { replace: true });
  else draw();
}

async function poll() {
  const started = performance.now();
  if (!(document.hidden && sweep)) {
    try {
      const update = await get("sweep", { revision: sweep?.revision ?? "" });
      put($("#connection"));
      if (update) accept(update);
    } catch (error) {
      put($("#connection"), error.message);
    }
  }
  // A large folder is asked less often, which leaves the machine to the sweep.
  setTimeout(poll, Math.max(POLL_MS, 5 * (performance.now() - started)));
}

function step(by) {
  const next = listed[listed.findIndex((episode) => episode.id === place().episode) + by];
  if (next) go(opening(next.id));
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  c: () => go({ beside: place().beside ? null : rivals(byId(place().episode))[0]?.id }),
  m: () => $("button.model")?.click(),
  o: () => go(opening(null)),
  "/": () => $("[name=search]").focus(),
  "?": () => $("#keys").showModal(),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input[type=search], select");
  if (event.key === "Escape" && isTyping) main.focus();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]") || !sweep || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
addEventListener("hashchange", draw);
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
$("#help").addEventListener("click", KEYS["?"]);

const root = document.documentElement;
root.style.colorScheme = localStorage.theme ?? "";
$("#theme").addEventListener("click", () => {
  const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = localStorage.theme = isDark ? "light" : "dark";
});

poll();
