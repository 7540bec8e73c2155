// How each kind of event reads.

import { el, folded } from "./dom.js";
import { pairs, sentence } from "./notes.js";
import { excerpt, json, markWords, prose } from "./text.js";
import { count, joined, seconds, spaced, tokens } from "./words.js";

const SHORT_NOTE = 120;
const FINISHES = { length: "cut short", discarded: "discarded", refusal: "refused", content_filter: "filtered" };

const KINDS = {
  ModelCall: (event, { openCall }) =>
    el("button.model", { click: () => openCall(event.index), title: "Show what the model was sent, and its answer" },
      joined(event.model, count(tokens(event.usage), "token"), seconds(event.seconds), event.replayed && "replayed", FINISHES[event.finish])),
  Message: (event) => [
    event.lane === null && el("b", event.who),
    event.is_task && el("div.label", "task, on a fresh thread"),
    event.forwarded_from && el("div.label", `forwarded from ${event.forwarded_from}`),
    body(event),
    unevenCalls(event),
    !(event.text || event.calls || event.images) && el("div.label", "empty"),
  ],
  ToolResult: (event) =>
    el(event.failed ? "div.result.broken" : "div.result",
      el("div.label", `${event.tool} ${event.failed ? "failed" : "returned"}`),
      prose(event.text, { code: !event.routing, most: 360 }),
      event.crash && prose([event.crash.traceback, event.crash.advice].join("\n").trim(), { code: true, most: 2000 })),
  Handoff: (event) => `${event.who} hands off to ${event.to}`,
  Retry: (event) => el("div.retry", `↻ Retried after ${seconds(event.delay)}: ${event.reason}`),
  Round: (event) => el("b", `Round ${event.number}`),
  RunEnded: (event) => [el("b", `Ended: ${spaced(event.reason || event.status)}`), event.detail && prose(event.detail)],
  Note: ({ kind, data, who, lane }) => {
    const title = joined(lane === null && who, spaced(kind));
    if (data === undefined) return el("div.label", title);
    if (typeof data === "string") return [el("div.label", title), prose(data, { code: kind === "snippet", most: 360 })];
    if (sentence(kind, data)) return el("div.said", prose(sentence(kind, data), { most: 360 }));
    if (pairs(data)?.length <= 2 * SHORT_NOTE) return el("div.label", el("b", title), ` ${pairs(data)}`);
    const line = JSON.stringify(data);
    return line.length > SHORT_NOTE ? folded(title, () => json(data, 4000)) : [el("span.label", `${title} `), el("code", line)];
  },
};

export function piece(event, context) {
  const { linkTo, blame, hits } = context;
  const node = el(`div.piece.${event.type}`, { "data-event": event.index },
    el("a.anchor", { href: linkTo(event.index), title: "Link to this event" }, `#${event.index}`),
    KINDS[event.type]?.(event, context));
  const hit = hits.findIndex((each) => each.event === event.index);
  if (hit >= 0) node.append(match(node, hits, hit, linkTo));
  if (blame?.step === event.index) {
    node.append(el("div.blamed", el("b", blame.confirmed ? "Lost at this step, as reruns confirm" : "Blamed step"), !blame.confirmed && `: ${blame.title}`));
  }
  return node;
}

/** Marks a hit's words, or quotes them if they are folded away, and leads to the hits on either side. */
function match(node, hits, position, linkTo) {
  const parts = hits[position].excerpt;
  const isInSight = markWords(node, parts.filter((part, index) => index % 2 && part));
  const step = (name, hit) => hit && [" · ", el("a", { href: linkTo(hit.event), rel: name }, name)];
  return el("div.match", !isInSight && el("div", excerpt(parts)),
    el("span.label", `match ${position + 1} of ${hits.length}`, step("previous", hits[position - 1]), step("next", hits[position + 1])));
}

/** Others see a call only with its result, so they may see some of a message's calls and not the rest. */
function unevenCalls({ calls, calls_heard: seen, heard }) {
  const note = (call, index) => seen[index].length < heard.length && el("div.label", `${call.name} was seen by ${seen[index].join(", ") || "no one else"}`);
  return seen && calls.map(note);
}

/** What a message holds, whether in the log or in a request. */
export function body(message, options) {
  return [
    message.private?.reasoning && folded("reasoning", () => prose(message.private.reasoning, { most: 20000 })),
    message.text && prose(message.text, options),
    message.images?.map(image),
    message.calls?.map((call) => el("div.tool", el("b", call.name), prose(call.arguments, { code: true, most: options?.most ?? 360 }))),
  ];
}

// A picture on the web is named, not fetched: the viewer works offline, and tells no one what is being read.
const image = ({ url }) => (url.startsWith("data:image/") ? el("img", { src: url, alt: "An attached picture" }) : prose(`Picture: ${url}`, { most: 200 }));
