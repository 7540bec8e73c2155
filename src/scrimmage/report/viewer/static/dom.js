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

/** Gives a function to call after redrawing, which puts the focus on what has taken the focused element's place. */
export function rememberFocus(root) {
  const focused = document.activeElement;
  const nameOf = (node) => node.dataset.id ?? node.getAttribute("href") ?? node.getAttribute("name") ?? node.textContent;
  if (focused === root || !root.contains(focused)) return () => {};
  const alike = () => [...root.querySelectorAll(focused.localName)].filter((node) => nameOf(node) === nameOf(focused));
  const position = alike().indexOf(focused);
  return () => [document.body, root].includes(document.activeElement) && alike()[position]?.focus({ preventScroll: true });
}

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
