"""`docbarge mcp`, as the SDK's own client starts it."""

import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.running import DOCBARGE


class Assistant:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def call(self, tool, **arguments):
        """Returns the tool's result, or its message if it fails."""
        result = self._portal.call(self._client.call_tool, tool, arguments)
        return result.content[0].text if result.is_error else result.structured_content


@contextmanager
def assistant(*options):
    program = StdioServerParameters(
        command=DOCBARGE[0], args=[*DOCBARGE[1:], "mcp", *options], env=dict(os.environ)
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(program)) as client:
        yield Assistant(portal, client)
