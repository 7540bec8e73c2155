// How each kind of event reads.

import { el, folded, json, prose } from "./dom.js";
import { count, joined, seconds, spaced, tokens } from "./words.js";

const SHORT_NOTE = 120;
const FINISHES = { length: "cut short", discarded: "discarded", refusal: "refused", content_filter: "filtered" };

const KINDS = {
  ModelCall: (event, { open }) =>
    el("button.model", { click: () => open(event), title: "Show exactly what the model was sent" },
      joined(event.model, count(tokens(event.usage), "token"), seconds(event.seconds), event.replayed && "replayed", FINISHES[event.finish])),
  Message: (event) => [
    event.lane === null && el("b", event.who),
    event.is_task && el("div.label", "task, on a fresh thread"),
    event.forwarded_from && el("div.label", `forwarded from ${event.forwarded_from}`),
    body(event),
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
    const line = JSON.stringify(data);
    return line.length > SHORT_NOTE ? folded(title, () => json(data, 4000)) : [el("span.label", `${title} `), el("code", line)];
  },
};

export function piece(event, context) {
  return el(`div.piece.${event.type}`, { "data-event": event.index },
    el("a.anchor", { href: context.linkTo(event.index), title: "Link to this event", tabindex: -1 }, `#${event.index}`),
    KINDS[event.type]?.(event, context));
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
