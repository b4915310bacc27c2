"""`bcsl app`: start the dashboard with its safe settings, from any folder."""

import argparse
import ipaddress
import sys
import tomllib
from typing import Any

from bcsl_core.errors import require, require_between
from bcsl_core.install import DASHBOARD


def run(arguments: argparse.Namespace) -> None:
    flags = server_flags(arguments.port, arguments.address, arguments.host, arguments.no_browser)
    if not _is_loopback(arguments.address):
        print(
            "Anyone who can reach this machine can use the dashboard: it has no sign-in and no "
            "encryption.",
            file=sys.stderr,
        )
    from streamlit.web.cli import main as streamlit

    forbid_address_lookups()
    streamlit(["run", str(DASHBOARD / "app.py"), *flags], prog_name="streamlit")


def forbid_address_lookups() -> None:
    """Streamlit asks an outside service for this machine's address when another site connects.

    No setting turns that off, and only the hosts that the user named should be let in anyway.
    """
    from streamlit import net_util

    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def server_flags(port: int | None, address: str, hosts: list[str], no_browser: bool) -> list[str]:
    """The shipped settings as flags, which outrank environment variables and other config files."""
    require(
        _is_loopback(address) or hosts,
        f"Serving on {address} opens the dashboard to other machines. Add --host with the name or "
        "address that they will type, or leave out --address.",
    )
    shipped = tomllib.loads((DASHBOARD / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    settings: dict[str, Any] = {
        f"{section}.{name}": value
        for section in ("server", "browser", "client")
        for name, value in shipped[section].items()
    }
    hosts = hosts or [address]
    settings["server.address"] = address
    settings["server.allowedHosts"] = list(dict.fromkeys(settings["server.allowedHosts"] + hosts))
    settings["server.enableCORS"] = settings["server.enableXsrfProtection"] = True
    settings["browser.serverAddress"] = hosts[0]
    if port is not None:
        require_between("The port", port, 1, 65535)
        settings["server.port"] = port
    if no_browser:
        settings["server.headless"] = True
    return [
        f"--{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, values in settings.items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"
