"""Connections to the public internet alone, for a URL that the operator did not type."""

import errno
import ipaddress
import socket

import aiohttp

_PRIVATE_SUFFIXES = ("localhost", "local", "internal", "lan", "home", "corp", "arpa")
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def public_connector() -> aiohttp.TCPConnector:
    """Judges the address that each socket is about to reach, so no redirect, spelling or DNS answer gets past."""
    return aiohttp.TCPConnector(socket_factory=_public_socket)


def _public_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    family, type, protocol, _, address = target
    try:
        allowed = is_public(str(address[0]))
    except ValueError:
        allowed = False
    if not allowed:
        raise OSError(errno.EACCES, "it leads to a private address")
    return socket.socket(family, type, protocol)


def looks_public(host: str) -> bool:
    """For a URL that another service is to fetch. Only that service sees where a name leads."""
    try:
        return is_public(host)
    except ValueError:
        name, _, suffix = host.lower().rstrip(".").rpartition(".")
        return bool(name) and suffix[:1].isalpha() and suffix not in _PRIVATE_SUFFIXES
