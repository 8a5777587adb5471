"""What an assistant does over MCP, through the official client."""

import asyncio

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

# The client's modes, each with the revision that it must arrive at: the current one, and the last with `initialize`.
MODES = {"auto": "2026-07-28", "legacy": "2025-11-25"}


def over_http(url, token):
    http = httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=60)
    return streamable_http_client(f"{url}/mcp", http_client=http)


def investigate(transport, mode, site, page):
    """Uses every tool on a site where only that page is out of the index."""

    async def session():
        async with Client(transport, mode=mode) as client:
            assert client.protocol_version == MODES[mode]

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["check_urls"]
            assert [row["id"] for row in (await ask("list_sites", search=site))["items"]] == [site]
            [finding] = (await ask("get_findings", site=site))["items"]
            listed = await ask("list_urls", site=site, finding=finding["id"])
            assert [row["url"] for row in listed["items"]] == [page]
            counts = await ask("get_breakdown", site=site, by="cause", status="not_indexed")
            assert [(row["cause"], row["urls"]) for row in counts["items"]] == [("crawled_not_indexed", 1)]
            assert (await ask("get_url", site=site, url=page))["cause"] == "crawled_not_indexed"
            check = await ask("check_urls", site=site, urls=[page])
            check = await ask("get_check", site=site, id=check["id"])
            assert (check["state"], check["items"][0]["answered"]) == ("done", True)
            assert (await client.call_tool("get_findings", {"site": "absent"})).is_error

    asyncio.run(session())
