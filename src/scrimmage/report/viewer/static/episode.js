// One episode: how it ended and why, what it cost, and its lanes.

import { link } from "./address.js";
import { coordination } from "./coordination.js";
import { el, folded, json, prose } from "./dom.js";
import { lanes } from "./lanes.js";
import { count, dollars, figure, joined, mark, outcomeOf, seconds, spaced, teamOf, tokens } from "./words.js";

const IN_THE_PANEL = /^(curve$|kpi_|coordination_round_)/;

/** The element, and a function that scrolls to an event. */
export function episodeView(episode, { linkTo, hasRoom }) {
  const { summary } = episode;
  const { pictures, state } = finalState(episode.events);
  const { node, reveal } = lanes(episode, linkTo);
  const view = el("article.episode",
    el("header",
      el("h1", teamOf(episode), el("span.quiet", ` task ${episode.task} · trial ${episode.trial}`)),
      el("span.outcome", mark(episode), ` ${outcomeOf(episode)}`)),
    el("p.facts", spending(summary.usage), ` · ${seconds(summary.seconds)}`,
      summary.user_usage.model_calls > 0 && el("span", `Simulated user: ${spending(summary.user_usage)}`),
      summary.judge_usage.model_calls > 0 && el("span", `Judges: ${spending(summary.judge_usage)}`)),
    el("p.chips",
      summary.flags.map((flag) => el("span.chip.flag", `⚑ ${flag}`)),
      summary.routed === false && el("span.chip.flag", "never reached the right agent"),
      Object.entries(summary.metrics).filter(([name]) => !IN_THE_PANEL.test(name)).map(([name, value]) => el("span.chip.metric", `${name} `, el("b", figure(value)))),
      summary.tags.map((tag) => el("a.chip", { href: link({ tag }) }, `#${tag}`))),
    (summary.reason || summary.detail) && failure(episode),
    pictures.length > 0 && el("div.pictures", pictures.map(picture)),
    el("div.story", coordination(episode, { linkTo, reveal, open: hasRoom }), el("div.log", node)),
    state !== undefined && el("div.state", folded("Final state", () => json(state, 20000))));
  return { node: view, reveal };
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

function finalState(events) {
  const state = events.findLast((event) => event.type === "FinalState")?.state;
  const { pictures, ...rest } = state?.constructor === Object ? state : {};
  const drawable = pictures?.constructor === Object && Object.values(pictures).every((text) => typeof text === "string");
  return drawable ? { pictures: Object.entries(pictures), state: rest } : { pictures: [], state };
}

// As an image, an SVG can neither run scripts nor load anything.
const picture = ([caption, text]) =>
  el("figure", el("img", { src: `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`, alt: caption }), el("figcaption", caption));
