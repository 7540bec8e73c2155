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
export const colour = (index) => `var(--c${index % 8})`;
export const laneColour = (names, lane) => (lane < 0 || ["user", "judge"].includes(names[lane]) ? "var(--quiet)" : colour(lane + 7));

export const mark = ({ outcome }) => el(`span.mark.${outcome}`, { role: "img", "aria-label": OUTCOMES[outcome] }, MARKS[outcome]);
export const teamOf = (episode) => episode.team + (episode.distractors ? ` +${episode.distractors}` : "");
export const outcomeOf = (episode) => (episode.outcome === "partial" ? `scored ${figure(episode.score)}` : OUTCOMES[episode.outcome]);
export const titleOf = (episode) => joined(teamOf(episode), `task ${episode.task}`, `trial ${episode.trial}`, outcomeOf(episode));
