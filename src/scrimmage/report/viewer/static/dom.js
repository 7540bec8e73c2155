// Building elements. Strings only ever become text nodes or attribute values, so nothing in a log can be markup.

export const $ = (selector, root = document) => root.querySelector(selector);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(node, classes, [first, ...rest]) {
  const hasAttributes = first?.constructor === Object;
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const [name, value] of Object.entries(hasAttributes ? first : {})) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  return put(node, hasAttributes ? rest : [first, rest]);
}

/** el("a.quiet", {href, click: handler, "--colour": "red"}, ...children). Absent children are skipped. */
export function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

export function put(node, ...children) {
  node.replaceChildren();
  for (const child of present(children)) node.append(child);
  return node;
}

/** A disclosure whose content is built when it is first opened. */
export function folded(title, build) {
  const details = el("details", el("summary", title));
  details.addEventListener("toggle", () => details.append(el("div", build())), { once: true });
  return details;
}

/** Text with its line breaks. Long text shows its start, and a button for the rest. */
export function prose(text, { code = false, most = 1200 } = {}) {
  const start = text.slice(0, most).split("\n", Math.ceil(most / 60)).join("\n");
  const node = el(code ? "pre" : "div.prose", { dir: "auto" });
  if (text.length - start.length < 80) return put(node, text);
  const more = { click: () => put(node, text) };
  return put(node, `${start}… `, el("button.link", more, `Show all ${text.length.toLocaleString("en")} characters`));
}

export const json = (value, most) => prose(JSON.stringify(value, null, 2), { code: true, most });

/** Draws items as the reader nears them. Returns a function that draws at least up to a given item. */
export function paged(parent, items, draw, size) {
  let drawn = 0;
  const reach = (position) => {
    const end = Math.min(items.length, position + size);
    for (; drawn < end; drawn++) parent.append(draw(items[drawn], drawn));
    watcher.disconnect();
    if (drawn < items.length) watcher.observe(parent.lastElementChild);
  };
  const watcher = new IntersectionObserver((seen) => seen.some((entry) => entry.isIntersecting) && reach(drawn));
  reach(0);
  return reach;
}
