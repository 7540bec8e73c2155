// Searching, which the server does, as only it has the logs.

import { get } from "./address.js";
import { count } from "./words.js";

const MOST_KEPT = 2000;
const asking = ({ search = "", tool = "", cause = "" }) => ({ search: search.trim(), tool, cause });
export const isSearching = (chosen) => Object.values(asking(chosen)).some(Boolean);

/** The latest answer. While `isPending`, it is of an earlier search. */
export let found = { ids: new Set(), tools: [], causes: [], number: 0, isPending: true };
let wanted, isBusy;

/** Calls `then` at each answer. One request is open at a time, and they go on until the server has read every log. */
export async function search(chosen, then) {
  wanted = asking(chosen);
  found = { ...found, isPending: true };
  if (isBusy) return;
  isBusy = true;
  // Reading the logs would slow the first page, which needs none of them.
  if (!found.number && !isSearching(chosen)) await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 200)));
  for (let asked; asked !== wanted || found.unread; ) {
    asked = wanted;
    const answer = await get("search", asked).catch(({ message }) => ({ ids: [], unread: 0, problem: message }));
    if (JSON.stringify(asked) !== JSON.stringify(wanted)) continue;
    found = { ...found, problem: null, ...answer, ids: new Set(answer.ids), number: found.number + 1, isPending: false };
    then();
  }
  isBusy = false;
}

/** Why the results may not be all of them. */
export function caveat() {
  if (found.problem) return found.problem;
  if (found.unread) return `Searched ${found.read.toLocaleString("en")} of ${count(found.read + found.unread, "episode")} so far…`;
  return found.damaged ? `${count(found.damaged, "damaged log")} could not be searched.` : "";
}

const kept = new Map();

/** The events of an episode that match. */
export function hitsIn(episode, chosen) {
  const { search: words, tool } = asking(chosen);
  if (!episode || !(words || tool)) return Promise.resolve([]);
  const key = JSON.stringify([episode, words, tool]);
  if (kept.size > MOST_KEPT) kept.clear();
  if (!kept.has(key)) kept.set(key, get("hits", { id: episode.id, search: words, tool }).catch(() => (kept.delete(key), [])));
  return kept.get(key);
}
