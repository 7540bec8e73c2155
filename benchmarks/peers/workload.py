"""The fixed workload, shared by the mock and every driver. Standard library only."""

import json

DOMAINS = ["retail", "airline", "banking", "telecom", "hotel", "pharmacy", "music"]
TARGET = "retail"  # every turn is about this domain; the other six are distractors
TOOLS_PER_DOMAIN, TURNS, STEPS = 19, 4, 2
MODEL = "gpt-4o"
ROUTER_PROMPT = "Route the customer to the agent for their domain."
FIELDS, REASON = ["status", "items"], "customer asked for it"
PARAMS = {
    "record_id": "The identifier of the record, such as 'W0000000'. It is case sensitive.",
    "fields": "The fields to return, each such as 'status'. There may be duplicates.",
    "reason": "Why the record is needed, in the customer's own words.",
}
EXECUTED: list | None = None  # stress runs set this to a list, to see what really ran
_ROWS = json.dumps(
    [
        {"item_id": f"{6000000 + i}", "name": "Mechanical Keyboard", "price": 120.5 + i, "available": True}
        for i in range(16)
    ]
)


def policy(domains):
    line = "- In {0}, confirm the customer's identity and get explicit consent before any change.\n"
    return "\n".join((f"# {d} policy\n" + line.format(d) * 80)[:6000] for d in domains)


def tool_name(domain, i):
    return f"{domain}_tool_{i:02d}"


def description(domain, i):
    return (
        f"Look up or change record type {i} in the {domain} system. Explain the details to "
        "the customer and ask for explicit confirmation (yes/no) before changing anything."
    )


def user_text(turn):
    return f"@@U:{turn}@@ Hello, I need help with my {TARGET} order number {turn}."


def answer_text(turn):
    return f"@@A:{turn}@@ " + "Your order has been checked and all is in order. " * 4 + "Bye."


def arguments(turn, step):
    return {"record_id": f"{turn}:{step}", "fields": FIELDS, "reason": REASON}


def run_tool(record_id, fields, reason):
    """About 1.5 KB of JSON, marked so that the mock can tell which step it answers."""
    if EXECUTED is not None:
        EXECUTED.append(record_id if (fields, reason) == (FIELDS, REASON) else f"{record_id}!badargs")
    return f'{{"mark": "@@R:{record_id}@@", "rows": {_ROWS}}}'


def function(domain, i, sync=False):
    """A typed, documented function, so each peer derives the schema in its usual way."""
    if sync:

        def fn(record_id: str, fields: list[str], reason: str) -> str:
            return run_tool(record_id, fields, reason)
    else:

        async def fn(record_id: str, fields: list[str], reason: str) -> str:
            return run_tool(record_id, fields, reason)

    fn.__name__ = fn.__qualname__ = tool_name(domain, i)
    fn.__doc__ = description(domain, i) + "\n\nArgs:\n" + "".join(f"    {k}: {v}\n" for k, v in PARAMS.items())
    return fn


def functions(domains, sync=False):
    return [function(d, i, sync) for d in domains for i in range(TOOLS_PER_DOMAIN)]


def router_functions(scenario):
    """The router holds one ordinary tool only in the scenario that needs it."""
    return [function("router", 0)] if scenario == "handoff_plus_call" else []


def schemas(domains):
    props = {k: {"type": "string", "description": v} for k, v in PARAMS.items()}
    props["fields"] = {"type": "array", "items": {"type": "string"}, "description": PARAMS["fields"]}
    return [
        {
            "type": "function",
            "function": {
                "name": tool_name(d, i),
                "description": description(d, i),
                "parameters": {"type": "object", "properties": json.loads(json.dumps(props)), "required": list(PARAMS)},
            },
        }
        for d in domains
        for i in range(TOOLS_PER_DOMAIN)
    ]
