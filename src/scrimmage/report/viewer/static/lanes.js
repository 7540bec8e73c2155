// A lane for each agent, and time running down. Only one card stands in a row, so it may be wider than its lane.

import { showCall } from "./call.js";
import { el, paged } from "./dom.js";
import { piece } from "./pieces.js";
import { laneColour } from "./words.js";

const NAMED_LISTENERS = 6;
const ROOM_FOR_A_NAME = 72;

export function lanes(episode, linkTo) {
  const names = episode.lanes;
  const at = (lane) => ({ "--lane": lane, "--colour": laneColour(names, lane) });
  const rows = grouped(episode.events);
  const context = { linkTo, open: (event) => showCall(episode, event, reveal) };

  /** A line from a lane to others, with a dot on each. */
  function wire(from, to, kind) {
    const targets = to.map((name) => names.indexOf(name)).filter((lane) => lane >= 0);
    const span = { "--lane": Math.min(from, ...targets), "--to": Math.max(from, ...targets) };
    return targets.length > 0 && el(`div.wire.${kind}`, { "aria-hidden": true, "--colour": laneColour(names, from) },
      el("span.line", span), targets.map((lane) => el(lane < from ? "i.left" : "i", { "--lane": lane })));
  }

  function row(events) {
    const [first] = events;
    const pieces = events.map((event) => piece(event, context));
    if (first.lane === null) return el(`li.band.${first.type}`, pieces, listeners(first.heard ?? []));
    if (first.type === "Handoff") return el("li.handoff", at(first.lane), pieces, wire(first.lane, [first.to], "arrow"));
    const heard = [...new Set(events.flatMap((event) => event.heard ?? []))];
    return el("li", { "data-who": first.who },
      el("div.card", at(first.lane), el("b.who", first.who), pieces, listeners(heard)),
      wire(first.lane, heard, "dots"));
  }

  const list = el("ol");
  const reach = paged(list, rows, row, 150);
  const node = el("section.lanes", { "--gaps": Math.max(1, names.length - 1), "aria-label": "Lanes" },
    el("div.names", names.map((name, lane) => el("b", { ...at(lane), title: name }, name))),
    el("div.track", names.map((_, lane) => el("span.rail", at(lane))), list));
  new ResizeObserver(() => {
    const [first, second] = node.querySelectorAll(".rail");
    node.classList.toggle("dense", Boolean(second) && second.offsetLeft - first.offsetLeft < ROOM_FOR_A_NAME);
  }).observe(list);

  function reveal(index) {
    const event = episode.events.find((each) => each.index >= index);
    if (!event) return;
    reach(rows.findIndex((events) => events.includes(event)));
    node.querySelector(".chosen")?.classList.remove("chosen");
    const target = node.querySelector(`[data-event="${event.index}"]`) ?? list.lastElementChild;
    target.classList.add("chosen");
    target.scrollIntoView({ block: "center" });
  }
  return { node, reveal };
}

/** A card holds one step of one agent: a model call, what it said, and what its tools answered. */
function grouped(events) {
  const rows = [];
  for (const event of events) {
    if (event.type === "FinalState" || (event.type === "RunEnded" && event.status === "ok" && !event.reason)) continue;
    const row = rows.at(-1) ?? [];
    const follows = { Message: ["ModelCall", "Retry", "Note"], ModelCall: ["Retry"], Retry: ["Retry"], Handoff: [] }[event.type];
    const fits = row.every(({ type }) => type !== "Handoff" && (!follows || follows.includes(type)));
    if (event.lane !== null && row[0]?.sender === event.sender && fits) row.push(event);
    else rows.push([event]);
  }
  return rows;
}

function listeners(names) {
  const more = names.length - NAMED_LISTENERS;
  return names.length > 0 && el("div.heard", { title: names.join(", ") },
    `heard by ${names.slice(0, NAMED_LISTENERS).join(", ")}`, more > 0 && ` and ${more} more`);
}
