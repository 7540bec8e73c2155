// Keeps the page in step with its address, and with the folder.

import { get, go, link, opening, place } from "./address.js";
import { closeCall } from "./call.js";
import { $, el, put, rememberFocus } from "./dom.js";
import { FILTERS, drawFilters, drawSearchFilters, filtered, opener } from "./filters.js";
import { drawList, markCurrent } from "./list.js";
import { overview } from "./overview.js";
import { progress } from "./progress.js";
import { openViews, pointViews, putBeside, rivals, toolbar } from "./reader.js";
import { found, isSearching, search } from "./search.js";
import { count, joined, titleOf } from "./words.js";

const POLL_MS = 1500;
const main = $("main");
let sweep, listed, views = [], shown, isLoading, arrivals = [];
/** By its filters, where the reader was in each overview. */
const overviewPlaces = new Map();
const drawn = {};

/** Whether a part of the page shows something other than `state`, which it is then taken to show. */
function isStale(part, state) {
  const before = drawn[part];
  drawn[part] = JSON.stringify(state);
  return drawn[part] !== before;
}

const byId = (id) => sweep.episodes.find((episode) => episode.id === id);

function draw() {
  if (!sweep) return;
  const here = place();
  const chosen = Object.fromEntries(FILTERS.map((name) => [name, here[name]]));
  if (isStale("search", [chosen.search, chosen.tool, chosen.cause, sweep.revision])) search(chosen, () => (followArrivals(), draw()));
  const results = [chosen, sweep.revision, isSearching(chosen) && found.number];
  document.body.classList.toggle("reading", Boolean(here.episode));
  document.body.classList.toggle("listing", here.pane === "list");
  drawSide(here, chosen, results);
  document.title = joined(byId(here.episode) && titleOf(byId(here.episode)), sweep.name, "scrimmage");
  if (here.episode) drawEpisodes(here, chosen);
  else if (isStale("main", results)) drawOverview(chosen);
}

function drawSide(here, chosen, results) {
  const refiltered = isStale("filters", chosen);
  if (isStale("list", [results, here.pane])) {
    listed = filtered(sweep.episodes, chosen);
    drawFilters(sweep.episodes, chosen);
    drawList(listed, sweep.episodes.length, chosen, { keepPlace: !refiltered, pane: here.pane });
  }
  drawSearchFilters(chosen);
  markCurrent(listed, here.episode, { scroll: isStale("current", here.episode) });
  $("#home").href = $("#to-overview").href = link({}, chosen);
  $("#to-list").href = link({ pane: "list" }, chosen);
  put($("#to-list"), `Search and list (${count(listed.length, "episode")})`);
}

/** Notes the reader's place, before the overview is drawn again or gives way to an episode. */
function leaveOverview() {
  const rows = main.querySelectorAll(".overview tbody tr").length;
  if (rows) overviewPlaces.set(shown, { rows, top: main.scrollTop, left: main.scrollLeft, restoreFocus: rememberFocus(main) });
}

function drawOverview(chosen) {
  leaveOverview();
  closeCall();
  [shown, views, isLoading] = [JSON.stringify(chosen), [], false];
  const { rows = 0, top = 0, left = 0, restoreFocus } = overviewPlaces.get(shown) ?? {};
  const wasReading = Boolean($(".sides"));
  put(main, overview(sweep, listed, chosen, rows));
  main.scrollTo(left, top);
  if (wasReading) takeFocus(main);
  restoreFocus?.();
}

async function drawEpisodes(here, chosen) {
  const ids = [here.episode, here.beside].filter(Boolean);
  let earlier = views;
  if (isStale("main", [ids, ids.map(byId), chosen, sweep.replayed])) {
    const mine = drawn.main;
    isLoading = true;
    const opened = await openViews(ids, ids.map(byId), chosen, main.clientWidth);
    if (mine !== drawn.main) return;
    leaveOverview();
    earlier = shown === JSON.stringify(ids) ? views : [];
    [shown, views, isLoading, drawn.toolbar] = [JSON.stringify(ids), opened, false, undefined];
    replaceViews(earlier);
  }
  if (isLoading) return;
  drawToolbar(chosen);
  pointViews(views, place(), earlier);
}

/** `earlier` holds the views of these same episodes, if they are only being brought up to date. */
function replaceViews(earlier) {
  const restoreFocus = rememberFocus(main);
  const [top, ...tops] = earlier.length ? [main, ...earlier.map((view) => view.node)].map((node) => node.scrollTop) : [0];
  earlier.forEach((view, side) => view.drawn && views[side].reach?.(view.drawn()));
  put(main, $(".toolbar") ?? el("div.toolbar"), el("div.sides", views.map((view) => view.node)));
  main.scrollTo(0, top);
  tops.forEach((each, side) => (views[side].node.scrollTop = each));
  if (!earlier.length) return takeFocus(views.length > 1 ? views[0].node : main);
  restoreFocus();
  Promise.all(views.map((view) => view.ready)).then(restoreFocus);
}

/** So that the arrow keys scroll it, and Tab does not have to pass the whole list. */
const takeFocus = (node) => document.activeElement.matches("input, select") || node.focus({ preventScroll: true });

function drawToolbar(chosen) {
  const others = rivals(byId(place().episode), sweep.episodes);
  if (!isStale("toolbar", [others, chosen])) return;
  const restoreFocus = rememberFocus(main);
  put($(".toolbar"), toolbar(others, place()));
  restoreFocus();
}

function accept(update) {
  const known = new Set(sweep?.episodes.map((episode) => episode.id));
  arrivals = sweep ? update.episodes.filter((episode) => !known.has(episode.id)) : [];
  const [tasks, teams] = [update.tasks, update.teams].map((names) => new Map(names.map((name, index) => [name, index])));
  const order = (places, a, b) => (places.get(a) ?? places.size) - (places.get(b) ?? places.size);
  update.episodes.sort((a, b) => order(tasks, a.task, b.task) || a.distractors - b.distractors || order(teams, a.team, b.team) || a.trial - b.trial);
  sweep = update;
  put($("#name"), sweep.name);
  put($("#setup"), joined(...Object.entries(sweep.setup).map(([name, value]) => `${name}: ${value}`)));
  $("#report").hidden = !sweep.has_report;
  put($("#state"), progress(sweep));
  if (!isSearching(place())) followArrivals();
  draw();
}

/** Opens the newest episode that matches. Under a search, that is known only once the server has answered. */
function followArrivals() {
  const matching = new Set($("#follow").checked && arrivals.length ? filtered(sweep.episodes, place()) : []);
  const newest = arrivals.findLast((episode) => matching.has(episode));
  if (newest || !found.unread) arrivals = [];
  if (newest) go(opening(newest.id), { replace: true });
}

async function poll() {
  const started = performance.now();
  if (!(document.hidden && sweep)) {
    try {
      const update = await get("sweep", { revision: sweep?.revision ?? "" });
      // A search may have failed while the viewer was away.
      if ($("#connection").textContent) drawn.search = undefined;
      put($("#connection"));
      if (update) accept(update);
      else if (!drawn.search) draw();
    } catch (error) {
      put($("#connection"), error.message);
    }
  }
  // A large folder is asked less often, which leaves the machine to the sweep.
  setTimeout(poll, Math.max(POLL_MS, 5 * (performance.now() - started)));
}

function step(by) {
  const next = listed[listed.findIndex((episode) => episode.id === place().episode) + by];
  if (next) go(opener(listed, place())(next));
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  c: () => putBeside(place().beside ? null : rivals(byId(place().episode), sweep.episodes)[0]?.id),
  n: () => $(".chosen a[rel=next]")?.click(),
  p: () => $(".chosen a[rel=previous]")?.click(),
  m: () => $("button.model")?.click(),
  o: () => go({ ...opening(null), pane: null }),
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
main.addEventListener("scroll", ({ target }) => views.forEach((view) => target.contains(view.node) && view.scrolled?.()), { capture: true });
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
$("#help").addEventListener("click", KEYS["?"]);

const root = document.documentElement;
root.style.colorScheme = localStorage.theme ?? "";
$("#theme").addEventListener("click", () => {
  const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = localStorage.theme = isDark ? "light" : "dark";
});

poll();
