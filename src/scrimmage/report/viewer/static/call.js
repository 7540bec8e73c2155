// The panel that shows exactly what one model call was sent, and what it answered.

import { get, go, link } from "./address.js";
import { $, el, folded, put } from "./dom.js";
import { body } from "./pieces.js";
import { json, prose } from "./text.js";
import { count, dollars, joined, seconds } from "./words.js";

const dialog = $("#call");
const WHOLE = { most: 20000 };
let wanted;

dialog.addEventListener("close", () => {
  if (!wanted || dialog.open) return;
  wanted = null;
  // Where opening it was a step in the history, closing it takes that step back.
  if (history.state === "call") history.back();
  else go({ call: null, beside_call: null }, { replace: true });
});

dialog.addEventListener("keydown", ({ key }) => {
  const step = { ArrowLeft: "previous", ArrowRight: "next" }[key];
  if (step) $(`[name=${step}]`, dialog).click();
});

export function closeCall() {
  wanted = null;
  dialog.close();
}

/** `index` is the value of `name` in the address. */
export async function showCall(episode, index, { name, reveal }) {
  const mine = `${episode.id} ${index}`;
  if (wanted === mine) return;
  wanted = mine;
  const content = await get("call", { id: episode.id, event: index }).then((found) => [answer(found), request(found)], (error) => el("p.notice", error.message));
  if (wanted !== mine) return;
  const calls = episode.events.filter((event) => event.type === "ModelCall");
  const position = calls.findIndex((each) => String(each.index) === index);
  const call = calls[position];
  const step = (way, label, other) =>
    el("button", { name: way, "aria-label": `The ${way} call`, disabled: !(call && other), click: () => go({ [name]: other.index }, { replace: true }) }, label);
  if (call) reveal(call.index);
  put(dialog,
    el("header",
      el("h2", call ? [`What ${call.who} saw`, el("span.quiet", ` call ${position + 1} of ${calls.length}`)] : "No such call"),
      call && el("a", { href: link({ episode: episode.id, call: index }, {}), title: "A link to this call alone" }, "Link"),
      step("previous", "←", calls[position - 1]),
      step("next", "→", calls[position + 1]),
      el("button", { "aria-label": "Close", click: () => dialog.close() }, "✕")),
    el("div.sent", { tabindex: 0 }, call && facts(call), content));
  if (!dialog.open) dialog.showModal();
  $(".sent", dialog).focus();
}

const facts = ({ model, usage, seconds: time }) =>
  el("p.quiet", joined(model, `${count(usage.input_tokens, "token")} in`, usage.cached_tokens > 0 && `${usage.cached_tokens} cached`,
    `${usage.output_tokens ?? "unknown"} out`, dollars(usage.cost), seconds(time)));

/** It stands first, since a request may be many screens long. */
function answer({ answer: reply, is_answer_exact: isExact }) {
  const remark = !reply ? "The log does not hold this call's answer." : !isExact ? "The log does not hold the reply itself. This is the caller's next message." : !(reply.text || reply.calls) && "It was empty.";
  return [el("section.turn.answer", el("h3", "answer"), reply && body(reply), remark && el("div.label", remark)), el("p.quiet", "It was sent:")];
}

function request({ instructions, tools, output_schema: schema, messages, message_characters: characters }) {
  if (characters === null) return el("p.notice", "This request cannot be rebuilt: it was made outside scrimmage, and only its usage was logged.");
  const turn = (role, content) => el("section.turn", { "data-role": role }, el("h3", role), content);
  const tool = ({ name, description, parameters }) => folded(el("code", name), () => [prose(description, WHOLE), json(parameters, WHOLE.most)]);
  return [
    instructions && turn("system", prose(instructions)),
    tools.length > 0 && turn("tools", folded(`${count(tools.length, "tool")} offered`, () => tools.map(tool))),
    schema && turn("output", folded("The answer's schema", () => json(schema, WHOLE.most))),
    messages?.map((message) => turn(message.role, body(message, { ...WHOLE, code: message.role === "tool" }))) ??
      el("p.notice", `This call's messages (${count(characters, "character")}) cannot be rebuilt, as the log does not hold them. The rest is exact.`),
  ];
}
