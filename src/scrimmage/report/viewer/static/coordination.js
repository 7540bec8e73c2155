// Coordination over time, beside the lanes. Every finding leads to its events.

import { get } from "./address.js";
import { curve, graph } from "./diagrams.js";
import { el, folded, put } from "./dom.js";
import { colour, count, figure, joined, laneColour, spaced } from "./words.js";

const MOST_LINKS = 8;
const MOST_ITEMS = 12;

/** The panel, a promise that it is filled, and a function that turns it to the round of an event. */
export function coordination(episode, { linkTo, reveal, startAt, open }) {
  let stepper, reading = 0;
  // Above the lanes, the panel would scroll itself out of sight.
  const lead = (event) => getComputedStyle(panel).position === "sticky" && startAt(event);
  const title = el("summary", el("b", "Coordination"));
  const panel = el("details.coordination", { open }, title);
  const toEvent = (event) => el("a.event", { href: linkTo(event), click: () => reveal(event) }, `#${event}`);
  const cite = (...events) => {
    const all = [...new Set(events.flat())];
    const rest = el("button.link", { click: () => rest.replaceWith(...all.slice(MOST_LINKS).map(toEvent)) }, `+${all.length - MOST_LINKS}`);
    return [all.slice(0, MOST_LINKS).map(toEvent), all.length > MOST_LINKS && rest];
  };
  const ready = get("coordination", { id: episode.id }).then(
    (found) => {
      if (!found.timeline.length) return panel.remove();
      put(title, el("b", "Coordination "), joined(`curve ${found.coordination.toFixed(2)}`, found.flags.length > 0 && `⚑ ${count(found.flags.length, "flag")}`));
      stepper = rounds(found, episode.lanes, { cite, reveal, lead });
      stepper.follow(reading);
      panel.append(el("div", findings(found, cite), stepper.node, roles(found, episode.summary.metrics, cite), history(found, cite)));
    },
    (error) => panel.append(el("p.notice", error.message)));
  return { panel, ready, follow: (event) => ((reading = event), stepper?.follow(event)) };
}

function section(name, items, draw) {
  const listed = (some) => el("ul", some.map((item) => el("li", draw(item))));
  return items.length > 0 && el("section", { "aria-label": name }, el("h3", name), listed(items.slice(0, MOST_ITEMS)),
    items.length > MOST_ITEMS && folded(`${items.length - MOST_ITEMS} more`, () => listed(items.slice(MOST_ITEMS))));
}

function findings({ flags, mistakes, collusion_leads: leads }, cite) {
  const flag = ({ kind, agent, text, event, events }) => [el("b.warning", joined(spaced(kind), agent)), ` ${text} `, cite(event, events)];
  return [
    section("Flags", flags.filter(({ source }) => source === "rule"), flag),
    section("Mistakes", mistakes, ({ agent, text, misled, event }) =>
      [!text.startsWith(agent) && el("b", `${agent} `), `${text} `, misled && el("span.quiet", "Misled by a colleague. "), cite(event)]),
    section("A judge's findings", flags.filter(({ source }) => source === "judge"), flag),
    section("Possible collusion: leads, not proof", leads, (lead) => [el("b", lead.agents.join(", ")), ` ${lead.text} `, cite(lead.event, lead.events)]),
  ];
}

function rounds(found, lanes, { cite, reveal, lead }) {
  const { timeline, protocol } = found;
  const agents = [...new Set([...Object.keys(found.roles), ...timeline.flatMap(({ links }) => links.flatMap(({ sender, to }) => [sender, to]))])];
  const sides = new Map([...new Set(found.curve.flatMap((point) => Object.keys(point.sides)))].map((side, index) => [side, colour(index + 1)]));
  const [chart, label, detail] = [el("div"), el("output"), el("div")];
  const slider = el("input", { type: "range", min: 0, max: timeline.length - 1, value: 0, "aria-label": "Round", input: () => choose(slider.valueAsNumber) });
  const step = (name, text, by) => el("button", { "aria-label": name, click: () => choose(slider.valueAsNumber + by) }, text);

  function show(position) {
    const [now, point] = [timeline[position], found.curve[position]];
    if (!now) return;
    slider.value = position;
    put(chart, curve(found.curve, position, sides, choose));
    put(label, `Round ${now.round} of ${timeline.length} `, cite(now.first_event));
    const fact = (name, ...content) => el("li", el("span.quiet", `${name} `), content);
    put(detail,
      agents.length > 1 && graph(agents, now.links, (name) => laneColour(lanes, lanes.indexOf(name)), reveal),
      el("ul",
        now.protocol && fact("In use:", now.protocol, now.departs && el("b.warning", ` departs from ${protocol.configured ?? "the configured edges"}`)),
        point.gains.length > 0 && fact("Raised the curve:", cite(point.gains)),
        point.costs.length > 0 && fact("Lowered it:", cite(point.costs)),
        ["communication", "planning"].map((name) => point[name] !== null && fact(`Judged ${name}:`, `${figure(point[name])} of 5`))),
      now.moves.length > 0 && folded("Who did what", () => moves(now.moves, cite)),
      now.links.length > 0 && folded("Who talked to whom", () => el("ul", now.links.map((link) => el("li", `${link.sender} → ${link.to} `, cite(link.events))))));
  }

  function choose(position) {
    show(position);
    if (timeline[position]) lead(timeline[position].first_event);
  }

  function follow(event) {
    const position = Math.max(0, timeline.findLastIndex((round) => round.first_event <= event));
    if (position !== slider.valueAsNumber) show(position);
  }

  show(0);
  const node = el("section.rounds", el("h3", "Round by round"), chart,
    sides.size > 0 && el("p.sides-key", el("span", "all"), [...sides].map(([side, tint]) => el("span", { "--colour": tint }, side))),
    timeline.length > 1 && el("div.stepper", step("Previous round", "←", -1), slider, step("Next round", "→", 1)), label, detail);
  return { node, follow };
}

const moves = (made, cite) => el("ul", made.map(({ agent, kind, events }) => el("li", `${agent} ${spaced(kind)} `, cite(events))));

function history({ milestones, protocol, alliances, side_switches: switches }, cite) {
  const when = (round) => el("span.quiet", `Round ${round} `);
  const names = (agents) => agents.join(", ") || "no one";
  return [
    section("Milestones", milestones, ({ round, text, undone, agents, event, before }) => [
      when(round), undone && el("b.warning", "Undone: "), text, agents.length > 0 && el("span.quiet", ` by ${names(agents)}`), " ", cite(event),
      before.length > 0 && folded("What led to it", () => moves(before, cite)),
    ]),
    section("Changes of protocol", protocol.changes, ({ round, before, after, event }) => [when(round), `${before} → ${after} `, cite(event)]),
    section("Side switches", switches, (s) => [when(s.round), `${s.agent} left ${names(s.left)} for ${names(s.joined)} `, cite(s.event, s.events)]),
    section("Alliances", alliances, (a) => [when(a.first_round + (a.last_round > a.first_round ? ` to ${a.last_round}` : "")), `${names(a.agents)} `, cite(a.events)]),
  ];
}

function roles(found, metrics, cite) {
  const reason = ({ weight, text, event }) => el("li", el(weight < 0 ? "b.detractor" : "b.champion", weight < 0 ? "− " : "+ "), `${text} `, cite(event));
  return section("Roles", Object.entries(found.roles), ([agent, { role, side, rounds: byRound, evidence }]) => {
    const title = [
      el("b", agent), side && el("span.quiet", ` (${side})`), " ", el(`span.${role ?? "quiet"}`, role ?? "no role"),
      `kpi_${agent}` in metrics && el("span.quiet", ` · KPI ${figure(metrics[`kpi_${agent}`])}`),
      byRound.length > 1 && el("span.strip", byRound.map((then, index) => el(`i.${then ?? "neutral"}`, { title: `Round ${found.timeline[index].round}: ${then ?? "no role"}` }))),
    ];
    return folded(title, () => (evidence.length ? el("ul", evidence.map(reason)) : el("span.quiet", "Nothing for or against.")));
  });
}
