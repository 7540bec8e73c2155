// The list of episodes at the side.

import { link } from "./address.js";
import { $, el, paged, put, rememberFocus } from "./dom.js";
import { opener } from "./filters.js";
import { hitsIn } from "./search.js";
import { excerpt } from "./text.js";
import { count, joined, mark, teamOf } from "./words.js";

const ROWS = 40;
const list = $("#list");
let reach, excerpts;

export function drawList(episodes, total, chosen, { keepPlace, pane }) {
  const [drawn, top] = keepPlace ? [list.children.length, list.scrollTop] : [0, 0];
  const restoreFocus = rememberFocus(list);
  const opening = opener(episodes, chosen);
  const hasExcerpts = chosen.search?.trim() || chosen.tool;
  excerpts?.disconnect();
  excerpts = new IntersectionObserver((seen) => seen.filter((entry) => entry.isIntersecting).forEach(({ target }) => fillExcerpt(target)));
  async function fillExcerpt(slot) {
    excerpts.unobserve(slot);
    const [hit] = await hitsIn(episodes[slot.dataset.position], chosen);
    put(slot, hit ? excerpt(hit.excerpt) : "Found in its task id, team, reason or tags");
  }
  function row(episode, position) {
    const slot = hasExcerpts && el("span.hit", { "data-position": position });
    if (slot) excerpts.observe(slot);
    return el("a", { href: link(opening(episode), { ...chosen, pane }), "data-id": episode.id },
      mark(episode),
      el("span.what", el("b", teamOf(episode)), ` task ${episode.task}`, episode.trial > 0 && ` · trial ${episode.trial}`),
      el("span.quiet", joined(episode.reason, ...episode.flags, count(episode.calls, "call"), count(episode.tokens, "token"))),
      slot);
  }
  reach = paged(put(list), episodes, row, ROWS);
  reach(drawn - ROWS);
  list.scrollTop = top;
  restoreFocus();
  put($("#count"), episodes.length < total && `${episodes.length.toLocaleString("en")} of `, count(total, "episode"));
}

const rowOf = (id) => $(`[data-id="${CSS.escape(id)}"]`, list);

export function markCurrent(episodes, id, { scroll }) {
  $("[aria-current]", list)?.removeAttribute("aria-current");
  const position = episodes.findIndex((episode) => episode.id === id);
  if (position < 0) return;
  // Drawing thousands of rows to reach it would hold up the episode itself.
  if (position < list.children.length + 1000) reach(position);
  rowOf(id)?.setAttribute("aria-current", "page");
  if (scroll) rowOf(id)?.scrollIntoView({ block: "nearest" });
}
