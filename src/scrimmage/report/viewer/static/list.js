// The list of episodes at the side.

import { link, opening } from "./address.js";
import { $, el, paged, put } from "./dom.js";
import { count, joined, mark, teamOf } from "./words.js";

const ROWS = 40;
const list = $("#list");
let reach;

export function drawList(episodes, total, chosen, { keepPlace }) {
  const [drawn, top] = keepPlace ? [list.children.length, list.scrollTop] : [0, 0];
  const focused = list.contains(document.activeElement) && document.activeElement.dataset.id;
  const row = (episode) =>
    el("a", { href: link(opening(episode.id), chosen), "data-id": episode.id },
      mark(episode),
      el("span.what", el("b", teamOf(episode)), ` task ${episode.task}`, episode.trial > 0 && ` · trial ${episode.trial}`),
      el("span.quiet", joined(episode.reason, ...episode.flags, count(episode.calls, "call"), count(episode.tokens, "token"))));
  reach = paged(put(list), episodes, row, ROWS);
  reach(drawn - ROWS);
  list.scrollTop = top;
  if (focused) rowOf(focused)?.focus({ preventScroll: true });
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
