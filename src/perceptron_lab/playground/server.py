"""The playground over HTTP, for a browser on this machine or for a class on its network."""

import json
import re
from asyncio import Semaphore
from collections.abc import Collection
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from perceptron_lab.playground.addresses import as_ip, is_loopback
from perceptron_lab.playground.pages import page
from perceptron_lab.playground.service import MAX_UPLOAD_BYTES, respond
from perceptron_lab.playground.state import State

MAX_REQUEST_BYTES = MAX_UPLOAD_BYTES * 3 // 2  # base64 adds a third
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
# Slow requests queue apart, so that they never take every thread. More threads would only
# compete for the GIL.
_THREADS = {"upload": 1, "training": 3, "other": 3}


def application(state: State, names: Collection[str], shared: str | None = None) -> Starlette:
    """It has two routes, and no request names a file.

    It answers to `names`, localhost and any IP address. `shared` is the class's address for it.
    """
    html = page("startServed", state)
    # A link to 127.0.0.1 would lead each student to their own machine.
    loopback_html = page("startServed", state, address=shared) if shared else html
    queues = {kind: Semaphore(threads) for kind, threads in _THREADS.items()}

    async def index(request: Request) -> Response:
        host = _checked_host(request, names)
        return HTMLResponse(loopback_html if is_loopback(host) else html, headers=_HEADERS)

    async def answer(request: Request) -> Response:
        _checked_host(request, names)
        own = f"http://{request.headers['host']}"
        if request.headers.get("origin", own) != own:
            return JSONResponse({"error": "Another site may not use this playground."}, 403)
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    return JSONResponse({"error": "The request is too large."}, 413)
            given = json.loads(body)
        except (ValueError, RecursionError, ClientDisconnect):
            return JSONResponse({"error": "The request is not JSON."}, 400)
        async with queues[_kind(given)]:
            result = await run_in_threadpool(respond, given)
        return Response(json.dumps(result, separators=(",", ":")), media_type="application/json")

    return Starlette(routes=[Route("/", index), Route("/respond", answer, methods=["POST"])])


def _checked_host(request: Request, names: Collection[str]) -> str:
    """Another site can point a name of its own at us (DNS rebinding), but not an IP address."""
    host = re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]").lower()
    if not (as_ip(host) or host == "localhost" or host in names):
        raise HTTPException(400, "Open the playground at the address that perceptron play printed.")
    return host


def _kind(request: Any) -> str:
    match request:
        case {"upload": _}:
            return "upload"
        case {"state": {"view": "deeper"}}:
            return "training"
    return "other"
