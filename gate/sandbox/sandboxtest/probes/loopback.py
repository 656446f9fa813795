"""Start servers on loopback, and talk to each."""

from __future__ import annotations

import socket

from calls import expect, try_all


def stream(host: str, family: socket.AddressFamily) -> None:
    with socket.create_server((host, 0), family=family) as server:
        with socket.socket(family) as client:
            client.settimeout(5)
            client.connect((host, server.getsockname()[1]))
            client.sendall(b"x")
        with server.accept()[0] as peer:
            expect(peer.recv(1), b"x")


def datagram() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.settimeout(5)
        server.bind(("127.0.0.1", 0))
        server.sendto(b"x", server.getsockname())
        expect(server.recv(1), b"x")


if __name__ == "__main__":
    try_all(
        {
            "tcp": lambda: stream("127.0.0.1", socket.AF_INET),
            "localhost": lambda: stream("localhost", socket.AF_INET),
            "ipv6": lambda: stream("::1", socket.AF_INET6),
            "udp": datagram,
        }
    )
