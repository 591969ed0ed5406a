"""perceptron play"""

import errno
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
        str, Parameter(help="By default, this machine only; 0.0.0.0 serves its whole network.")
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
    from perceptron_lab.playground.state import DATA, as_json, checked

    if data.lower() in DATA and builtin.is_meant(data) and positive is None:
        return {"data": data.lower()}
    if "://" in data and "#" in data:
        if positive is not None:
            raise InputError("A link brings its own classes, so --positive does not apply.")
        return as_json(from_link(data))
    from perceptron_lab.data.readers import read
    from perceptron_lab.data.table import ReadOptions
    from perceptron_lab.playground.source import source_note
    from perceptron_lab.playground.uploads import choose_points

    choice = {"label": label} if label else {}
    chosen = choose_points(read(data, ReadOptions(**vars(reading))), choice, positive)
    if "refusal" in chosen:
        raise InputError(chosen["refusal"])
    shown = "Showing {x} and {y}, with {positive} of {label} as positive.".format(
        **chosen["choice"]
    )
    note(" ".join([shown, source_note(checked(chosen["state"])), *chosen["unreadable"]]))
    return chosen["state"]  # type: ignore[no-any-return]


def _serve(state: "State", host: str, port: int, browser: bool) -> None:
    import uvicorn

    from perceptron_lab.playground import addresses
    from perceptron_lab.playground.server import application

    host = host.strip("[]").lower()
    listener = _listen(host, port)
    bound, port = listener.getsockname()[:2]
    names = {host}
    if bound in ("0.0.0.0", "::"):
        own = addresses.url("127.0.0.1", port)
        shared = [addresses.url(ip, port) for ip in addresses.network_addresses(bound == "::")]
    else:
        own = addresses.url(host, port)
        shared = [] if addresses.is_loopback(bound) else [own]
    note(f"The playground is at {own} (Ctrl-C stops it).")
    if not addresses.is_loopback(bound):
        names |= addresses.own_names()
        _invite(shared, state)
    elif not addresses.is_loopback(host):
        note(f"{host} stands for {bound}, so only this machine can open it. Try --host 0.0.0.0.")
    if browser:
        webbrowser.open(own)
    config = uvicorn.Config(
        application(state, names, shared[0] if shared else None),
        log_level="warning",
        lifespan="off",
        limit_concurrency=1000,  # idle connections count, and a browser keeps up to six
    )
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, OverflowError, ValueError, TypeError) as error:
        is_port = isinstance(error, OverflowError | PermissionError) or (
            isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        )
        cure = "Try --port 0" if is_port else "Give an address of this machine, or --host 0.0.0.0"
        raise InputError(f"Cannot serve on {host}, port {port}: {error}. {cure}.") from None
    # Small answers would otherwise wait 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _invite(shared: list[str], state: "State") -> None:
    if shared:
        others = f" (or else {', '.join(shared[1:])})" if shared[1:] else ""
        note(f"Share this address: {shared[0]}{others}")
        note("If it does not open, a firewall here or the network itself may be blocking it.")
    else:
        note("This machine is on no network, so there is no address to share.")
    data = ", and see the points that it starts with" if state.points else ""
    note(f"There is no login: anyone who can reach it can use it{data}.")
