"""The floor: bare aiohttp and msgspec, with each part encoded once and no validation, log or fault handling."""

import aiohttp
import workload
from msgspec.json import decode, encode

HEADERS = {"Authorization": "Bearer mock", "Content-Type": "application/json"}


def make(config, url, domains, scenario):
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=1000), headers=HEADERS, raise_for_status=True)
    system = {"role": "system", "content": workload.policy(domains)}
    head = encode({"model": workload.MODEL, "tools": workload.schemas(domains), "messages": [system]})[:-2]

    def new_session():
        parts = [head]

        async def say(text):
            parts.append(b"," + encode({"role": "user", "content": text}))
            for _ in range(10):
                async with session.post(f"{url}/chat/completions", data=b"".join([*parts, b"]}"])) as response:
                    message = decode(await response.read())["choices"][0]["message"]
                parts.append(b"," + encode(message))
                if not message.get("tool_calls"):
                    return message.get("content")
                for call in message["tool_calls"]:
                    result = workload.run_tool(**decode(call["function"]["arguments"]))
                    parts.append(b"," + encode({"role": "tool", "tool_call_id": call["id"], "content": result}))
            raise RuntimeError("no answer in ten steps")

        return say

    return new_session
