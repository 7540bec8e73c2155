// One episode: how it ended and why, what it cost, and its lanes.

import { link } from "./address.js";
import { coordination } from "./coordination.js";
import { el, folded } from "./dom.js";
import { lanes } from "./lanes.js";
import { json, prose } from "./text.js";
import { count, dollars, figure, joined, mark, outcomeOf, seconds, spaced, teamOf, tokens } from "./words.js";

const IN_THE_PANEL = /^(curve$|kpi_|coordination_round_)/;

/** The element, a promise that it is complete, and the functions of `lanes`. */
export function episodeView(episode, { linkTo, openCall, hits, hasRoom }) {
  const { summary } = episode;
  const { pictures, state } = finalState(episode.events);
  const log = lanes(episode, { linkTo, openCall, hits, blame: episode.blame }, (event) => follow(event));
  const { reveal, startAt } = log;
  const { panel, ready, follow } = coordination(episode, { linkTo, reveal, startAt, open: hasRoom });
  const others = episode.opponents.length ? `Opponents (${episode.opponents.join(", ")})` : "Simulated user";
  const view = el("article.episode", { tabindex: -1 },
    el("header",
      el("h1", teamOf(episode), el("span.quiet", ` task ${episode.task} · trial ${episode.trial}`)),
      el("span.outcome", mark(episode), ` ${outcomeOf(episode)}`)),
    el("p.facts", joined(spending(summary.usage), summary.seconds !== null && seconds(summary.seconds)),
      summary.user_usage.model_calls > 0 && el("span", `${others}: ${spending(summary.user_usage)}`),
      summary.judge_usage.model_calls > 0 && el("span", `Judges: ${spending(summary.judge_usage)}`)),
    el("p.chips",
      summary.flags.map((flag) => el("span.chip.flag", `⚑ ${flag}`)),
      summary.routed === false && summary.score !== null && el("span.chip.flag", "never reached the right agent"),
      Object.entries(summary.metrics).filter(([name]) => !IN_THE_PANEL.test(name)).map(([name, value]) => el("span.chip.metric", `${name} `, el("b", figure(value)))),
      summary.tags.map((tag) => el("a.chip", { href: link({ tag }) }, `#${tag}`))),
    (summary.reason || summary.detail) && failure(episode),
    episode.blame && blamed(episode.blame, { linkTo, reveal }),
    pictures.length > 0 && el("div.pictures", pictures.map(picture)),
    el("div.story", panel, el("div.log", log.node)),
    state !== undefined && el("div.state", folded("Final state", () => json(state, 20000))));
  return { ...log, node: view, ready };
}

const spending = (usage) => joined(count(usage.model_calls, "model call"), count(tokens(usage), "token"), usage.model_calls > 0 && dollars(usage.cost));

function failure({ outcome, summary }) {
  const lines = summary.detail.split("\n");
  const parsed = lines.map((line) => line.match(/^(.+?): expected (.*?), found (.*)$/));
  const rest = lines.filter((_, index) => !parsed[index]).join("\n");
  const row = ([, path, expected, found]) => el("tr", el("th", { scope: "row" }, path), el("td.expected", expected), el("td.found", found));
  return el(`section.why.${outcome}`,
    el("h2", spaced(summary.reason || summary.status), outcome === "error" && el("span.quiet", " · counts neither as a pass nor as a failure")),
    parsed.some(Boolean) && el("table", el("tr", ["Path", "Expected", "Found"].map((name) => el("th", name))), parsed.filter(Boolean).map(row)),
    rest && prose(rest));
}

function blamed({ cause, title, text, agent, step, confirmed, replay, correction }, { linkTo, reveal }) {
  const where = step !== null && el("a", { href: linkTo(step), click: () => reveal(step) }, `step #${step}`);
  const basis = confirmed ? "Reruns confirm it." : replay ? "Reruns do not confirm it." : ["Read from the log: ", el("code", "why --replay"), " tests it."];
  return el("section.blame", { "aria-label": "Cause" },
    el("h2", el("a", { href: link({ cause }, {}), title: "All the failures of this group" }, title)),
    prose(text),
    (agent || where) && el("p", "Blamed: ", agent && el("b", agent), agent && where && " at ", where, ". ", el("span.quiet", basis)),
    replay && el("p.quiet", `Replayed: ${replay}`),
    correction && el("p.quiet", correction));
}

function finalState(events) {
  const state = events.findLast((event) => event.type === "FinalState")?.state;
  const { pictures, ...rest } = state?.constructor === Object ? state : {};
  const drawable = pictures?.constructor === Object && Object.values(pictures).every((text) => typeof text === "string");
  return drawable ? { pictures: Object.entries(pictures), state: rest } : { pictures: [], state };
}

// As an image, an SVG can neither run scripts nor load anything.
const picture = ([caption, text]) =>
  el("figure", el("img", { src: `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`, alt: caption }), el("figcaption", caption));
