// The panel that shows exactly what one model call was sent.

import { get } from "./address.js";
import { $, el, folded, json, prose, put } from "./dom.js";
import { body } from "./pieces.js";
import { count, dollars, joined, seconds } from "./words.js";

const dialog = $("#call");
const WHOLE = { most: 20000 };
let wanted;

dialog.addEventListener("keydown", ({ key }) => {
  const step = { ArrowLeft: "previous", ArrowRight: "next" }[key];
  if (step) $(`[name=${step}]`, dialog).click();
});

export async function showCall(episode, call, reveal) {
  wanted = call;
  const content = await get("call", { id: episode.id, event: call.index }).then(request, (error) => el("p.notice", error.message));
  if (wanted !== call) return;
  const calls = episode.events.filter((event) => event.type === "ModelCall");
  const position = calls.indexOf(call);
  const step = (name, label, other) =>
    el("button", { name, "aria-label": `The ${name} call`, disabled: !other, click: () => (reveal(other.index), showCall(episode, other, reveal)) }, label);
  const { usage } = call;
  put(dialog,
    el("header",
      el("h2", `What ${call.who} saw`, el("span.quiet", ` call ${position + 1} of ${calls.length}`)),
      step("previous", "←", calls[position - 1]),
      step("next", "→", calls[position + 1]),
      el("button", { "aria-label": "Close", click: () => dialog.close() }, "✕")),
    el("div.sent", { tabindex: 0 },
      el("p.quiet", joined(call.model, `${count(usage.input_tokens, "token")} in`, usage.cached_tokens > 0 && `${usage.cached_tokens} cached`,
        `${usage.output_tokens ?? "unknown"} out`, dollars(usage.cost), seconds(call.seconds))),
      content));
  if (!dialog.open) dialog.showModal();
  $(".sent", dialog).focus();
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
