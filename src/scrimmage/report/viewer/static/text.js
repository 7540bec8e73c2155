// Text from a log: in any script, of any length, with a search's words marked.

import { el, put } from "./dom.js";

const BLOCK = 4000;
const LAID_OUT_AT_ONCE = 20000;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const isJson = (text) => /^\s*[[{"]/.test(text);

/** Text with its line breaks. Long text shows its start, and a button for the rest. */
export function prose(written, { code = false, most = 1200 } = {}) {
  const text = code && isJson(written) ? unescaped(written) : written;
  const shown = (part) => (code && isJson(text) ? isolated(part) : part);
  const start = text.slice(0, most).split("\n", Math.ceil(most / 60)).join("\n");
  const node = el(code ? "pre" : "div.prose");
  if (text.length - start.length < 80) return put(node, shown(text));
  function expand() {
    const isHuge = text.length > LAID_OUT_AT_ONCE;
    put(node, isHuge ? blocks(text).map((block) => el("div", shown(block))) : shown(text));
    node.classList.toggle("huge", isHuge);
    node.tabIndex = isHuge ? 0 : -1;
    node.focus({ preventScroll: true });
  }
  return put(node, shown(start), "… ", el("button.link", { click: expand }, `Show all ${text.length.toLocaleString("en")} characters`));
}

export const json = (value, most) => prose(JSON.stringify(value, null, 2), { code: true, most });

/** Letters in place of \u0645. The text is not parsed, which would round long numbers. What cannot be seen stays escaped. */
function unescaped(text) {
  return text.replace(/\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u\w{4}/gi, (escape) => {
    if (!/^(\\u[\da-fA-F]{4})+$/.test(escape)) return escape;
    const character = JSON.parse(`"${escape}"`);
    return /["\\]|[^\P{C}\u200c\u200d]/u.test(character) ? escape : character;
  });
}

/** Without this, two Arabic values in a row would change places. */
function isolated(text) {
  if (!RIGHT_TO_LEFT.test(text)) return text;
  return text.split(/("(?:[^"\\]|\\.)*")/).map((part, index) => (index % 2 && RIGHT_TO_LEFT.test(part) ? el("bdi", part) : part));
}

/** The browser lays out only the blocks that are in sight. Each ends with a line or a word if it can. */
function blocks(text) {
  const parts = [];
  for (let start = 0; start < text.length; start += parts.at(-1).length) {
    const block = text.slice(start, start + BLOCK).replace(/(?<=.)[\ud800-\udbff]$/s, "");
    const end = start + BLOCK < text.length && ["\n", " "].map((gap) => block.lastIndexOf(gap) + 1).find((at) => at > BLOCK / 2);
    parts.push(end ? block.slice(0, end) : block);
  }
  return parts;
}

/** `parts` holds text and matches in turn. */
export const excerpt = (parts) => el("span.excerpt", parts.map((part, index) => (index % 2 && part ? el("mark", part) : part)));

/** Marks the words wherever the element shows them, and says whether it does. */
export function markWords(node, words) {
  if (!words.length) return false;
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
  const holding = [];
  while (walker.nextNode()) {
    const text = walker.currentNode;
    if (!text.parentElement.closest("a, button") && pattern.test(text.data)) holding.push(text);
  }
  for (const text of holding) text.replaceWith(...excerpt(text.data.split(pattern)).childNodes);
  return holding.length > 0;
}
