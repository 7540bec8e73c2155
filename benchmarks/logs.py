"""The time and memory that `scrimmage task LOGS --all` takes on 100,000 conversations.

    python -m benchmarks.logs [COUNT]

Each conversation has two turns and two tool calls, and is written in four layouts. Unix only.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

TARGET_SECONDS, TARGET_MB = 60, 300
RULES = "You are a shop's support agent. Look an order up before you speak of it, and be brief. " * 5


def conversation(number):
    order = f"W{number:07d}"
    found = {"id": order, "status": "pending", "mail": f"buyer{number}@shop.test", "items": ["lamp", "bulb"] * 5}
    messages = [{"role": "system", "content": RULES}]
    for tool, asked, result, reply in (
        ("get_order", f"Hello, where is my order {order}? It has been a week.", found, "It has not been sent yet."),
        ("cancel_order", "Then cancel it, please. My number is 415-555-0132.", {"cancelled": True}, "It is cancelled."),
    ):
        function = {"name": tool, "arguments": json.dumps({"order_id": order})}
        messages += [
            {"role": "user", "content": asked},
            {"role": "assistant", "tool_calls": [{"id": tool, "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": tool, "content": json.dumps(result)},
            {"role": "assistant", "content": reply},
        ]
    return messages


def as_lines(count):
    for number in range(count):
        yield json.dumps({"id": number, "messages": conversation(number)}) + "\n"


def as_one_list(count):
    for number, line in enumerate(as_lines(count)):
        yield ("," if number else "[") + line.strip()
    yield "]"


def model_calls(count):
    """Each call's conversation, its messages with the reply last, and its time. A thousand users talk at once."""
    for start in range(0, count, 1000):
        talks = {number: conversation(number) for number in range(start, min(count, start + 1000))}
        for end in (3, 5, 7, 9):
            yield from ((number, messages[:end], start + end) for number, messages in talks.items())


def as_requests(count):
    for _, messages, _ in model_calls(count):
        yield json.dumps({"messages": messages[:-1], "choices": [{"message": messages[-1]}]}) + "\n"


def as_spans(count):
    for number, messages, moment in model_calls(count):
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.conversation.id": str(number),
            "gen_ai.input.messages": json.dumps(messages[:-1]),
            "gen_ai.output.messages": json.dumps(messages[-1:]),
        }
        ids = {"trace_id": f"{number}-{len(messages) > 5}", "span_id": str(len(messages))}
        yield json.dumps({"name": "chat", "context": ids, "start_time": moment, "attributes": attributes}) + "\n"


def measure(layout, count, *flags):
    with TemporaryDirectory() as folder:
        log, tasks = Path(folder, "log.json"), Path(folder, "tasks.jsonl")
        with log.open("w") as file:
            file.writelines(layout(count))
        command = [sys.executable, "-m", "scrimmage", "task", log, "--all", "--to", tasks, *flags]
        started = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
        clock, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        with tasks.open() as file:
            whole = sum(len(json.loads(line)["recorded"]) == 6 for line in file)
        if status or whole != count:
            sys.exit(f"{layout.__name__}: only {whole:,} of {count:,} conversations became whole tasks.")
        label = " ".join([layout.__name__.replace("_", " "), *flags])
        size = log.stat().st_size / 1e6
    print(f"{count:,} {label} ({size:,.0f} MB): {cpu:.1f} s of CPU, {clock:.1f} s by the clock, {megabytes:.0f} MB")
    return cpu < TARGET_SECONDS and megabytes < TARGET_MB


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    met = [measure(layout, count) for layout in (as_lines, as_one_list, as_requests, as_spans)]
    met.append(measure(as_lines, count, "--redact", "--unique"))
    print(f"{sum(met)} of {len(met)} are under {TARGET_SECONDS} s of CPU and {TARGET_MB} MB.")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
