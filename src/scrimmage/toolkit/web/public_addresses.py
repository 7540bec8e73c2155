"""Keeps a model's requests away from this machine and its network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Some Python versions call the first three global. The last is Azure's host agent.
_NOT_PUBLIC = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")]


def is_public(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            address = IPv4Address(address.packed[-4:])
        elif address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in block for block in _NOT_PUBLIC)


class PublicAddressCheck:
    """Opens sockets to public addresses only.

    It is asked about the very address that is about to be connected to, so it does not matter how a URL spelt it or
    what DNS said a moment earlier.
    """

    def __init__(self) -> None:
        self.refused = False
        self.allowed = False

    def open_socket(self, target: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (address, *_) = target
        if not is_public(address):
            self.refused = True
            raise PermissionError("not a public address")  # The host's other addresses are still tried.
        self.allowed = True
        return socket.socket(family, kind, protocol)
