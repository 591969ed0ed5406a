"""perceptron play"""

import socket
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from perceptron_lab.cli.options import Positive, Reading
from perceptron_lab.cli.output import emit, note
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations

if TYPE_CHECKING:
    from perceptron_lab.playground.state import State


def play(
    data: Annotated[
        str, Parameter(help="A built-in name, a file, or a shared link to start from.")
    ] = "or",
    /,
    *,
    view: Annotated[
        Literal["hand", "learn", "prove", "deeper"] | None, Parameter(help="Where to start.")
    ] = None,
    label: Annotated[str | None, Parameter(help="A file's column of classes.")] = None,
    positive: Positive = None,
    port: Annotated[int, Parameter(help="0 takes any free port.")] = 8765,
    host: Annotated[
        str, Parameter(help="The address to serve on; by default, this machine only.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Parameter(negative="--no-browser", help="Open the page.")] = True,
    html: Annotated[
        Path | None, Parameter(help="Write one file that replays the run instead.")
    ] = None,
    site: Annotated[
        Path | None, Parameter(help="Write a static site to this folder instead.")
    ] = None,
    pyodide: Annotated[
        Path | None, Parameter(help="A local Pyodide for the site, in place of its CDN.")
    ] = None,
    reading: Reading = Reading(),
) -> None:
    """Open the playground, or write it out for a class."""
    from perceptron_lab.playground import pages
    from perceptron_lab.playground.state import checked

    check_destinations([(html, "text")], data)
    state = checked(_start(data, label, positive, reading) | ({"view": view} if view else {}))
    replay = [pages.replay_page(state)] if html else []
    if site:
        pages.write_site(site, state, pyodide)
        note(f"Wrote the site to {site}. Any static web server can serve it.")
    if html:
        emit(replay, html)
    if not (html or site):
        _serve(state, host, port, browser)


def _start(data: str, label: str | None, positive: str | None, reading: Reading) -> dict[str, Any]:
    from perceptron_lab.data import builtin
    from perceptron_lab.playground.links import from_link
    from perceptron_lab.playground.state import DATA, as_json

    if data.lower() in DATA and builtin.is_meant(data) and positive is None:
        return {"data": data.lower()}
    if "://" in data and "#" in data:
        if positive is not None:
            raise InputError("A link brings its own classes, so --positive does not apply.")
        return as_json(from_link(data))
    from perceptron_lab.data.readers import read
    from perceptron_lab.data.table import ReadOptions
    from perceptron_lab.playground.uploads import choose_points

    chosen = choose_points(read(data, ReadOptions(**vars(reading))), {"label": label}, positive)
    if "refusal" in chosen:
        raise InputError(chosen["refusal"])
    note(
        "Showing {x} and {y}, with {positive} of {label} as positive. ".format(**chosen["choice"])
        + chosen["note"]
    )
    return chosen["state"]  # type: ignore[no-any-return]


def _serve(state: "State", host: str, port: int, browser: bool) -> None:
    import uvicorn

    from perceptron_lab.playground.server import application

    try:
        listener = socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot serve on {host}, port {port}: {error}. Try --port 0.") from None
    # Small answers would otherwise wait 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://{host}:{listener.getsockname()[1]}/"
    note(f"The playground is at {address} (Ctrl-C stops it).")
    if browser:
        webbrowser.open(address)
    config = uvicorn.Config(
        application(state, host), log_level="warning", lifespan="off", limit_concurrency=200
    )
    uvicorn.Server(config).run([listener])
