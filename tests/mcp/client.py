"""Drives `trommel mcp` through the official SDK, which checks results against output schemas."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client

TROMMEL, SCENARIO, PROTOCOL = sys.argv[1:]


def connect(*flags, **options):
    arguments = ["mcp", "--allow-read", "open", *flags]
    server = StdioServerParameters(command=TROMMEL, args=arguments, env=dict(os.environ))
    return Client(stdio_client(server), mode=PROTOCOL, **options)


async def succeeds(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content["data"]


async def fails(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error and result.structured_content["status"] == "error", result
    return result.structured_content["message"]


async def toolbox():
    requested, hung_up, notified = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def never_answer(reader, _writer):
        await reader.readline()
        requested.set()
        await reader.read()
        hung_up.set()

    async def on_message(message):
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            notified.set()

    site = await asyncio.start_server(never_answer, "127.0.0.1", 0)
    host = f"127.0.0.1:{site.sockets[0].getsockname()[1]}"
    async with connect("--allow-http", host, message_handler=on_message) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {"read_file", "fetch_page", "fetch_rss_feed", "extract"} <= tools.keys()
        assert tools["read_file"].annotations.read_only_hint
        assert tools["write_file"].annotations.destructive_hint
        assert "published" in json.dumps(tools["fetch_rss_feed"].output_schema)

        assert "hello" in json.dumps(await succeeds(client, "read_file", path="open/note.txt"))
        assert "--allow-read" in await fails(client, "read_file", path="secret.txt")
        assert "--allow-read" in await fails(client, "extract", source="secret.txt")
        assert "path" in await fails(client, "read_file")

        # The extraction tool would wait far longer than this test does.
        progressed = asyncio.Event()

        async def on_progress(*_):
            progressed.set()

        arguments = {"source": f"http://{host}/feed"}
        call = asyncio.create_task(
            client.call_tool("extract", arguments, progress_callback=on_progress)
        )
        await asyncio.gather(requested.wait(), progressed.wait())
        call.cancel()
        await hung_up.wait()

        folder = Path(os.environ["TROMMEL_HOME"], "tools")
        if PROTOCOL == "legacy":
            shutil.copy("spare.wasm", folder)
            await notified.wait()
        else:
            async with client.listen(tools_list_changed=True) as events:
                shutil.copy("spare.wasm", folder)
                await anext(aiter(events))
        assert len((await client.list_tools()).tools) == len(tools) + 1


async def authoring():
    schema = json.loads(Path("stock.json").read_text())
    wrong, right = Path("wrong.rs").read_text(), Path("right.rs").read_text()
    async with connect() as client:
        denial = await fails(client, "extractor_brief", source="stock.log", schema=schema)
        assert "--allow-read" in denial
        draft = await succeeds(client, "extractor_brief", source="open/stock.log", schema=schema)
        assert "record!" in draft["brief"] and "<input" in draft["brief"]

        name = draft["extractor"]
        assert "expected an item" in await fails(
            client, "extractor_try", extractor=name, code=wrong
        )
        assert "has not passed" in await fails(client, "extractor_save", extractor=name)
        tried = await succeeds(client, "extractor_try", extractor=name, code=right)
        assert len(tried["records"]) == 10
        await succeeds(client, "extractor_save", extractor=name)

        records = await succeeds(client, "extract", source="open/stock.log", extractor=name)
        assert len(records) == 60
        assert await succeeds(client, "extract", source="open/stock.log", schema=schema) == records
        outside = await fails(client, "extract", source="open/stock.log", extractor="../open")
        assert "there is no extractor" in outside


async def results():
    async with connect() as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["grow"].description and tools["grow"].annotations.read_only_hint
        assert (await succeeds(client, "grow", letters=1))["children"][0]["name"] == "é"

        page = (await client.call_tool("grow", {"letters": 3_000_000})).structured_content
        whole = page["page"]
        while page["read_observation"]:
            page = await succeeds(client, "read_observation", **page["read_observation"])
            whole += page["page"]
        assert json.loads(whole)["data"]["children"][0]["name"] == "é" * 3_000_000


asyncio.run(asyncio.wait_for(globals()[SCENARIO](), 600))
