// How far the sweep has got, what it has spent, and why it stopped.

import { el } from "./dom.js";
import { count, dollars, joined } from "./words.js";

const STATES = { running: "Running", finished: "Finished", capped: "Stopped by --max-cost", interrupted: "Interrupted", killed: "Killed", failed: "Failed" };

export function progress({ state: sweep, is_search: isSearch }) {
  if (!sweep) return null;
  const done = (sweep.planned - sweep.remaining).toLocaleString("en");
  const spent = sweep.spent === null ? "spend unknown" : `${dollars(sweep.spent)} spent`;
  return el(["running", "finished"].includes(sweep.state) ? "span.quiet" : "span.warning",
    joined(STATES[sweep.state], isSearch ? count(sweep.planned, "episode") : `${done} of ${count(sweep.planned, "planned episode")}`,
      spent + (sweep.max_cost === null ? "" : `, cap ${dollars(sweep.max_cost)}`)));
}

export function stopped({ state: sweep }) {
  if (!sweep || sweep.state === "running" || !(sweep.stopped || sweep.remaining)) return null;
  return el("p.notice", sweep.stopped || `${count(sweep.remaining, "episode")} ended without a score.`, " Run the same command to go on.");
}
