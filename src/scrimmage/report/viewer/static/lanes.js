// A lane for each agent, and time running down. Only one card stands in a row, so it may be wider than its lane.

import { el, paged } from "./dom.js";
import { piece } from "./pieces.js";
import { laneColour, shortened } from "./words.js";

const NAMED_LISTENERS = 6;
const LONGEST_LABEL = 16;
const PIXELS_A_LETTER = 8;

/** `context` is for `piece`. `onRead` is told of the event that the reader has come to. */
export function lanes(episode, context, onRead) {
  const names = episode.lanes;
  const at = (lane) => ({ "--lane": lane, "--colour": laneColour(names, lane) });
  const rows = grouped(episode.events);
  const labels = shortened(names, LONGEST_LABEL);
  const role = (name) => Object.hasOwn(episode.roles, name) && el("span.role", ` ${episode.roles[name]}`);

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
    const last = events.findLastIndex((event) => event.heard);
    const heard = events[last]?.heard ?? [];
    return el("li", { "data-who": first.who },
      el("div.card", at(first.lane), el("b.who", first.who, role(first.who)), pieces.toSpliced(last + 1, 0, listeners(heard))),
      wire(first.lane, heard, "dots"));
  }

  const list = el("ol");
  const reach = paged(list, rows, row, 150);
  const header = el("div.names", names.map((name, lane) => el("b", { ...at(lane), title: name }, labels.get(name), role(name))));
  const longest = Math.max(0, ...[...header.children].map((label) => label.textContent.length));
  const missing = el("p.notice", { hidden: true, role: "alert" });
  const node = el("section.lanes", { "--gaps": Math.max(1, names.length - 1), "--letters": longest, "aria-label": "Lanes" },
    missing, header, el("div.track", names.map((_, lane) => el("span.rail", at(lane))), list));
  new ResizeObserver(() => {
    const [first, second] = node.querySelectorAll(".rail");
    const room = second ? second.offsetLeft - first.offsetLeft : Infinity;
    node.classList.toggle("dense", room < PIXELS_A_LETTER * (longest + 1.5));
    header.classList.toggle("crowded", room < PIXELS_A_LETTER);
  }).observe(list);

  /** The piece of an event, or of the next that is drawn. */
  function pieceAt(index) {
    const position = rows.findIndex((events) => events.at(-1).index >= index);
    reach(position < 0 ? rows.length : position);
    const event = rows[position]?.find((each) => each.index >= index);
    return event ? node.querySelector(`[data-event="${event.index}"]`) : list.lastElementChild;
  }

  // Where the page itself last scrolled to, which says nothing new about what the reader is looking at.
  let settled;
  function scrollTo(target, block) {
    target?.scrollIntoView({ block });
    settled = list.getBoundingClientRect().top;
  }

  /** `wanted` comes from the address, so it may be anything. Null chooses nothing. */
  function reveal(wanted, { scroll = true } = {}) {
    const exists = /^\d+$/.test(wanted) && Number(wanted) < episode.length;
    node.querySelector(".chosen")?.classList.remove("chosen");
    missing.hidden = exists || wanted === null;
    if (!missing.hidden) missing.textContent = `This episode has no event ${wanted}. ${episode.length ? `Its events are numbered 0 to ${episode.length - 1}.` : "Its log is empty."}`;
    if (!exists) return scroll && !missing.hidden && scrollTo(missing, "center");
    const target = pieceAt(Number(wanted));
    target?.classList.add("chosen");
    if (!scroll || !target) return;
    scrollTo(target.querySelector("mark") ?? target, target.offsetHeight > innerHeight / 2 && !target.querySelector("mark") ? "start" : "center");
    onRead(Number(wanted));
  }

  function scrolled() {
    const { top, bottom } = list.getBoundingClientRect();
    if (top === settled) return;
    settled = undefined;
    const line = header.getBoundingClientRect().bottom + 24;
    const isAtTheEnd = top < 0 && bottom < innerHeight && list.children.length === rows.length;
    const position = isAtTheEnd ? rows.length - 1 : [...list.children].findIndex((item) => item.getBoundingClientRect().bottom > line);
    if (position >= 0) onRead(rows[position][0].index);
  }

  const startAt = (index) => scrollTo(pieceAt(index)?.closest("li"), "start");
  return { node, reveal, scrolled, startAt, reach, drawn: () => list.children.length };
}

/** A card holds one step of one agent, as far as the same others heard it: a model call, what it said, and what its tools answered. */
function grouped(events) {
  const rows = [];
  for (const event of events) {
    if (event.type === "FinalState" || (event.type === "RunEnded" && event.status === "ok" && !event.reason)) continue;
    const row = rows.at(-1) ?? [];
    const follows = { Message: ["ModelCall", "Retry", "Note"], ModelCall: ["Retry"], Retry: ["Retry"], Handoff: [] }[event.type];
    const fits = row.every(({ type }) => type !== "Handoff" && (!follows || follows.includes(type)));
    const isHeardAlike = row.every(({ heard }) => !heard || !event.heard || JSON.stringify(heard) === JSON.stringify(event.heard));
    if (event.lane !== null && row[0]?.sender === event.sender && fits && isHeardAlike) row.push(event);
    else rows.push([event]);
  }
  return rows;
}

function listeners(names) {
  const more = names.length - NAMED_LISTENERS;
  return names.length > 0 && el("div.heard", { title: names.join(", ") },
    `heard by ${names.slice(0, NAMED_LISTENERS).join(", ")}`, more > 0 && ` and ${more} more`);
}
