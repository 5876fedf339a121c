"""An MCP server of the oldest kind, which tells where and with what it runs."""

import json
import os
import sys

TOOLS = ["where", "read_file", "refuse", "crash", "hang"]


def call(name):
    if name == "crash":
        sys.exit("out of ink")
    if name == "refuse" and os.path.exists("terse"):
        return {"content": [], "structuredContent": {"why": "out of paper"}, "isError": True}
    if name == "hang":
        sys.stdin.read()
    place = {"folder": os.getcwd(), "variables": dict(os.environ), "process": os.getpid()}
    result = {"content": [{"type": "text", "text": f"from {name}"}], "isError": name == "refuse"}
    return result | ({"structuredContent": place} if name == "where" else {})


for line in sys.stdin:
    request = json.loads(line)
    match request["method"]:
        case "initialize":
            info = {"name": "old", "version": "1"}
            hello = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
            answer = {"result": hello | {"serverInfo": info}}
        case "tools/list":
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]
            answer = {"result": {"tools": tools}}
        case "tools/call":
            answer = {"result": call(request["params"]["name"])}
        case _:
            answer = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
