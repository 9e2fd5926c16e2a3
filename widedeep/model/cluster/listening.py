"""Keeps a task's server to the address that it was given."""

import socket
import sys

import psutil


def confine_listener(address: str) -> str | None:
    """Tie this process's socket at `HOST:PORT` to the interface that has the host, and return that interface's name.

    TensorFlow's server runs any graph that it is sent, and binds every interface whatever its address says.
    None if that cannot be narrowed: off Linux, or where the host is a name that only forwards to this machine.
    """
    host, _, port = address.rpartition(":")
    addresses = {str(found[4][0]) for found in socket.getaddrinfo(host.strip("[]"), port)}
    owners = [name for name, held in psutil.net_if_addrs().items() if addresses & {entry.address for entry in held}]
    if any(number.startswith("127.") for number in addresses):
        owners = ["lo"]
    if sys.platform != "linux" or not owners:
        return None
    for connection in psutil.Process().net_connections("tcp"):
        if connection.status == psutil.CONN_LISTEN and connection.laddr[1] == int(port):
            with socket.fromfd(connection.fd, connection.family, socket.SOCK_STREAM) as listener:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, owners[0].encode())
    return owners[0]
