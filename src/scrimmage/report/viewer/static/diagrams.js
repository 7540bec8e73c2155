// The coordination panel's two drawings.

import { svg } from "./dom.js";
import { shortened } from "./words.js";

const WIDTH = 300;

/** The curve over the rounds, from where it starts. `pick` is called with a round's position. */
export function curve(points, current, sideColours, pick) {
  const [left, right, top, bottom] = [26, WIDTH - 10, 8, 84];
  const x = (position) => left + ((right - left) * (position + 1)) / points.length;
  const y = (value) => bottom - (bottom - top) * value;
  const line = (valueOf) => [0.5, ...points.map(valueOf)].map((value, index) => `${x(index - 1)},${y(value ?? 0.5)}`).join(" ");
  const step = (right - left) / points.length;
  return svg("svg.curve", { viewBox: `0 0 ${WIDTH} 102`, role: "img", "aria-label": "The coordination curve, by round" },
    [0, 0.5, 1].map((value) => [
      svg("line.grid", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 5, y: y(value) + 3, "text-anchor": "end" }, value),
    ]),
    svg("line.now", { x1: x(current), x2: x(current), y1: top, y2: bottom }),
    svg("text", { x: x(current), y: 98, "text-anchor": "middle" }, points[current].round),
    [...sideColours].map(([side, colour]) => svg("polyline.side", { points: line((point) => point.sides[side]), "--colour": colour })),
    svg("polyline", { points: line((point) => point.value) }),
    points.map((point, position) => [
      (step > 8 || position === current) && svg("circle", { cx: x(position), cy: y(point.value), r: position === current ? 4 : 2 }),
      svg("rect", { x: x(position) - step / 2, y: 0, width: step, height: 102, click: () => pick(position) },
        svg("title", `Round ${point.round}: ${point.value.toFixed(2)}`)),
    ]));
}

/** Agents on a ring, which keeps each in its place from round to round, and an arrow for each who-to-whom. */
export function graph(agents, links, colourOf, toEvent) {
  const height = agents.length > 12 ? 300 : agents.length > 2 ? 190 : 70;
  const isCrowded = agents.length > 12;
  const places = new Map(agents.map((name, index) => {
    const angle = 2 * Math.PI * (index / agents.length - (agents.length > 2 ? 0.25 : 0.5));
    const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
    return [name, { x: WIDTH / 2 + (isCrowded ? 82 : 78) * dx, y: height / 2 + (isCrowded ? 82 : height / 2 - 24) * dy, dx, dy, angle }];
  }));
  const active = new Set(links.flatMap(({ sender, to }) => [sender, to]));
  const labels = shortened(agents, 11);
  const radius = isCrowded ? 4 : 7;

  function arrow({ sender, to, events }) {
    const [a, b] = [places.get(sender), places.get(to)];
    const [length, turn] = [Math.hypot(b.x - a.x, b.y - a.y), (Math.atan2(b.y - a.y, b.x - a.x) * 180) / Math.PI];
    const tip = length - radius - 2;
    // Drawn off centre, so that a reply does not hide the message that it answers.
    return svg("g.talk", { transform: `translate(${a.x} ${a.y}) rotate(${turn}) translate(0 3)`, "--colour": colourOf(sender), click: () => toEvent(events[0]) },
      svg("title", `${sender} → ${to}: ${events.length}`),
      svg("line", { x1: radius + 2, x2: tip - 6, "stroke-width": Math.min(4, 0.6 + events.length * 0.6) }),
      svg("path", { d: `M${tip} 0l-8 -3.5v7z` }));
  }

  function node([name, { x, y, dx, dy, angle }]) {
    const isUpright = !isCrowded && Math.abs(dx) < 0.2;
    const anchor = isUpright ? "middle" : dx > 0 ? "start" : "end";
    const label = { x: x + dx * (radius + 4), y: y + dy * (radius + (isUpright ? 8 : 4)), "text-anchor": anchor, "dominant-baseline": "central" };
    if (isCrowded) label.transform = `rotate(${(angle * 180) / Math.PI + (dx > 0 ? 0 : 180)} ${label.x} ${label.y})`;
    return svg(active.has(name) ? "g.agent" : "g.agent.silent", { "--colour": colourOf(name) },
      svg("title", name), svg("circle", { cx: x, cy: y, r: radius }), svg("text", label, labels.get(name)));
  }

  const said = links.slice(0, 30).map(({ sender, to }) => `${sender} to ${to}`).join(", ");
  return svg("svg.graph", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": `Who talks to whom: ${said || "no one"}` },
    links.map(arrow), [...places].map(node));
}
