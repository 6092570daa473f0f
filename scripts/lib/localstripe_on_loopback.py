"""Starts localstripe's app. Its own command would listen on every interface, and keep its state in a shared file."""

import socket

from aiohttp import web
from localstripe import resources, server

resources.Store.dump_to_disk = lambda _store: None
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
web.run_app(server.app, sock=listener, print=None)
