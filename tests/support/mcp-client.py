"""Drives `git agent mcp` with the official client library.

    mcp-client.py [OPTION...]

The options are the server's. Each line of stdin is a tool's name and its arguments as JSON, in
which RUN stands for the id that the last `run` gave. Each answer is printed as a line of JSON.
"""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters


async def main():
    server = StdioServerParameters(
        command="git", args=["agent", "mcp", *sys.argv[1:]], env=dict(os.environ)
    )
    async with Client(server) as client:
        print(json.dumps([tool.name for tool in (await client.list_tools()).tools]))
        run = ""
        for line in sys.stdin:
            name, arguments = line.replace("RUN", run).split(maxsplit=1)
            result = await client.call_tool(name, json.loads(arguments))
            text = result.content[0].text
            if name == "run" and not result.is_error:
                run = text.split()[0]
            print(json.dumps({"failed": result.is_error, "text": text}))


asyncio.run(main())
