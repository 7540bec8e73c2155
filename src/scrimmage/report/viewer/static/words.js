// Figures as people read them. A missing one is never shown as zero.

import { el } from "./dom.js";

export const OUTCOMES = { passed: "passed", partial: "partly passed", failed: "failed", error: "error", unscored: "not scored" };
const MARKS = { passed: "✓", partial: "½", failed: "✕", error: "!", unscored: "–" };
const WHOLE = new Intl.NumberFormat("en");

export const count = (number, noun) => `${number === null ? "unknown" : WHOLE.format(number)} ${noun}${number === 1 ? "" : "s"}`;
export const figure = (number) => (number === null ? "unknown" : String(Math.abs(number) >= 1 ? +number.toFixed(2) : +number.toPrecision(3)));
export const dollars = (amount) => (amount === null ? "cost unknown" : `$${amount.toFixed(amount >= 1 ? 2 : amount >= 0.001 ? 4 : 6)}`);
export const seconds = (time) => `${time.toFixed(time >= 1 ? 1 : 2)} s`;
export const tokens = (usage) => (usage.input_tokens === null || usage.output_tokens === null ? null : usage.input_tokens + usage.output_tokens);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const spaced = (name) => name.replaceAll("_", " ");
export const cellOf = (episode) => `${episode.distractors}/${episode.team}`;

/** By name, a label of at most `most` characters that still tells it from the others, if there is one. */
export function shortened(names, most) {
  const shared = [...(names[0] ?? "")].findIndex((letter, at) => names.some((name) => name.length > most && [...name][at] !== letter));
  const ways = [
    (letters) => [...letters.slice(0, most - 1), "…"],
    (letters) => [...letters.slice(0, most - 5), "…", ...letters.slice(-4)],
    (letters) => ["…", ...letters.slice(1 - most)],
    (letters) => ["…", ...letters.slice(Math.max(0, shared)).slice(0, most - 2), "…"],
  ];
  const tries = ways.map((cut) => names.map((name) => ([...name].length > most ? cut([...name]).join("") : name)));
  const labels = tries.find((each) => new Set(each).size === names.length) ?? names;
  return new Map(names.map((name, index) => [name, labels[index]]));
}

export const colour = (index) => `var(--c${index % 8})`;
export const laneColour = (names, lane) => (lane < 0 || ["user", "judge"].includes(names[lane]) ? "var(--quiet)" : colour(lane + 7));

export const mark = ({ outcome }) => el(`span.mark.${outcome}`, { role: "img", "aria-label": OUTCOMES[outcome] }, MARKS[outcome]);
export const teamOf = (episode) => episode.team + (episode.distractors ? ` +${episode.distractors}` : "");
export const outcomeOf = (episode) => (episode.outcome === "partial" ? `scored ${figure(episode.score)}` : OUTCOMES[episode.outcome]);
export const titleOf = (episode) => joined(teamOf(episode), `task ${episode.task}`, `trial ${episode.trial}`, outcomeOf(episode));
