// A note's data as a sentence. A suite may log any data under any kind, so each must have the fields that it needs.

import { spaced } from "./words.js";

const names = (some) => [some].flat().join(", ");
const amount = (number, what) => [number, what].filter((part) => part !== undefined).join(" ");

const SENTENCES = {
  vote: [["by", "for"], (vote) => `${vote.by} ${vote.for === null ? "abstains" : `votes for ${vote.for}`}${vote.topic ? ` (${vote.topic})` : ""}`],
  death: [["agent"], ({ agent }) => `${agent} is out of the game`],
  illegal_move: [["agent"], ({ agent }) => `${agent} made an illegal move`],
  forfeit: [["agent"], ({ agent }) => `${agent} forfeits the move`],
  milestone: [["text", "agents"], ({ text, agents, undone }) => `${undone ? "Milestone undone" : "Milestone"}: ${text}${agents?.length ? ` (${names(agents)})` : ""}`],
  join: [["agent", "group"], ({ agent, group }) => `${agent} joins ${group}`],
  leave: [["agent", "group"], ({ agent, group }) => `${agent} leaves ${group}`],
  defect: [["agent", "against"], (act) => `${act.agent} defects against ${names(act.against)}${act.amount ? `, taking ${act.amount}` : ""}`],
  transfer: [["from", "to", "what"], (gift) => `${gift.from} gives ${amount(gift.amount, gift.what)} to ${names(gift.to)}`],
  offer: [["from", "to", "what"], (offer) =>
    `${offer.from} offers ${names(offer.to)} ${amount(offer.amount, offer.what)}${offer.wanted ? ` for ${amount(offer.wanted_amount, offer.wanted)}` : ""}`],
};

export function sentence(kind, data) {
  const [fields, say] = Object.hasOwn(SENTENCES, kind) ? SENTENCES[kind] : [];
  return data?.constructor === Object && fields?.every((field) => field in data) ? say(data) : null;
}

/** "name: value · name: value", or null for data that is nested too deeply for that. */
export function pairs(data) {
  const isPlain = (value) => value === null || typeof value !== "object";
  const entries = data?.constructor === Object ? Object.entries(data) : null;
  if (!entries?.every(([, value]) => [value].flat().every(isPlain))) return null;
  return entries.map(([name, value]) => `${spaced(name)}: ${names(value) || "none"}`).join(" · ");
}
