// All that the page shows is decided by its address, so any view can be linked to. And the way to the server.

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function link(changes, from = place()) {
  const kept = Object.entries({ ...from, ...changes }).filter(([, value]) => value || value === 0);
  return `#${new URLSearchParams(kept).toString().replaceAll("%2F", "/")}`;
}

export const opening = (id, beside = null) => ({ episode: id, beside, event: null, call: null, beside_event: null, beside_call: null });

/** With `replace`, the Back button skips the change. */
export function go(changes, { replace = false, state = replace ? history.state : null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", link(changes));
  dispatchEvent(new Event("hashchange"));
}

export async function get(path, query) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`).catch(() => {
    throw new Error("The viewer has stopped. Run scrimmage view again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
