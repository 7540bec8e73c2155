// The open episode and the one beside it, and where in them the address points.

import { get, go, link, opening } from "./address.js";
import { closeCall, showCall } from "./call.js";
import { el } from "./dom.js";
import { episodeView } from "./episode.js";
import { hitsIn } from "./search.js";
import { titleOf } from "./words.js";

const ROOM_FOR_A_PANEL = 930;
const MOST_RIVALS = 500;
const SIDES = [{ event: "event", call: "call" }, { event: "beside_event", call: "beside_call" }];

/** A view of each episode, or of why it cannot be shown. */
export function openViews(ids, briefs, chosen, width) {
  async function view(id, side) {
    const [episode, hits] = await Promise.all([get("episode", { id }), hitsIn(briefs[side], chosen)]);
    const { event, call } = SIDES[side];
    const linkTo = (index) => link({ [event]: index, call: null, beside_call: null });
    const openCall = (index) => go({ [call]: index }, { state: "call" });
    const start = hits[0]?.event ?? (chosen.cause ? episode.blame?.step : null);
    return { episode, start, ...episodeView(episode, { linkTo, openCall, hits, hasRoom: ids.length === 1 && width >= ROOM_FOR_A_PANEL }) };
  }
  return Promise.all(ids.map((id, side) => view(id, side).catch((error) => ({ node: el("p.empty", error.message) }))));
}

/** Goes to the events that the address names, or else to a search's first hit. Each is scrolled to only once. */
export function pointViews(views, here, earlier = []) {
  const open = views.filter((view) => view.episode);
  for (const view of open) {
    const side = views.indexOf(view);
    const wanted = here[SIDES[side].event] ?? view.start ?? null;
    if (wanted !== view.pointed) view.reveal(wanted, { scroll: wanted !== earlier[side]?.pointed });
    view.pointed = wanted;
  }
  const caller = open.find((view) => here[SIDES[views.indexOf(view)].call]);
  if (!caller) return closeCall();
  const name = SIDES[views.indexOf(caller)].call;
  showCall(caller.episode, here[name], { name, reveal: caller.reveal });
}

/** The same task's other episodes, the most telling comparison first. */
export function rivals(episode, episodes) {
  const distance = (other) =>
    8 * (other.team === episode.team) + 4 * (other.distractors !== episode.distractors) + 2 * (other.outcome === episode.outcome) + (other.trial !== episode.trial);
  return episodes.filter((other) => other.task === episode?.task && other !== episode).sort((a, b) => distance(a) - distance(b)).slice(0, MOST_RIVALS);
}

export const putBeside = (id) => go({ beside: id, beside_event: null, beside_call: null });

export function toolbar(others, here) {
  const option = (other) => el("option", { value: other.id, selected: other.id === here.beside }, titleOf(other));
  return [
    el("a", { href: link(opening(null)) }, here.pane === "list" ? "← Episodes" : "← Overview"),
    others.length > 0 && el("label", "Side by side with ",
      el("select", { name: "beside", change: ({ target }) => putBeside(target.value) }, el("option", { value: "" }, "nothing"), others.map(option))),
  ];
}
