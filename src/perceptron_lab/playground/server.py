"""The playground over HTTP, for a browser on the same integer_run."""

import json

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from perceptron_lab.playground.pages import page
from perceptron_lab.playground.service import MAX_UPLOAD_BYTES, respond
from perceptron_lab.playground.state import State

MAX_REQUEST_BYTES = MAX_UPLOAD_BYTES * 3 // 2  # base64 adds a third
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def application(state: State, host: str) -> Starlette:
    """It has two routes, and no request names a file."""
    html = page("startServed", state)

    async def index(_: Request) -> Response:
        return HTMLResponse(html, headers=_HEADERS)

    async def answer(request: Request) -> Response:
        own = f"http://{request.headers['host']}"
        if request.headers.get("origin", own) != own:
            return JSONResponse({"error": "Another site may not use this playground."}, 403)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                return JSONResponse({"error": "The request is too large."}, 413)
        try:
            given = json.loads(body)
        except (ValueError, RecursionError):
            return JSONResponse({"error": "The request is not JSON."}, 400)
        result = await run_in_threadpool(respond, given)
        return Response(json.dumps(result, separators=(",", ":")), media_type="application/json")

    # Checking the Host stops a web page from reaching us through a name of its own.
    trusted = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost", host])
    routes = [Route("/", index), Route("/respond", answer, methods=["POST"])]
    return Starlette(routes=routes, middleware=[trusted])
