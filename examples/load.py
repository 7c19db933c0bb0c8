"""At what request rate does a server miss its latency target? This starts one on loopback."""

import random
import socket
import socketserver
import threading
import time

import noisect

WORK = 0.001  # seconds for each request, so the server falls behind near 1,000 a second
TARGET = 0.005  # seconds, for the slowest request of a typical burst
BURST = 20


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        for request in self.rfile:
            time.sleep(WORK)
            self.wfile.write(request)


def send_burst(connection, rate):
    """Requests come at random and wait for no reply. Each carries the time when it was due."""
    due = time.perf_counter()
    for _ in range(BURST):
        due += random.expovariate(rate)
        time.sleep(max(due - time.perf_counter(), 0))
        connection.sendall(f"{due}\n".encode())


def slowest_reply(rate):
    with socket.create_connection(server.server_address, timeout=10) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=send_burst, args=(connection, rate)).start()
        with connection.makefile() as replies:
            dues = (float(replies.readline()) for _ in range(BURST))
            return max(time.perf_counter() - due for due in dues)


with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    result = noisect.find_root(
        slowest_reply, 100, 10_000, TARGET, quantile=0.5, scale="log", max_time=5
    )
    server.shutdown()

if result.verdict != "found":
    raise SystemExit(result.reason)
low, high = result.interval
print(f"Half of the bursts miss {1000 * TARGET:g} ms at {result.culprit:,.0f} requests a second")
print(f"(95% interval: {low:,.0f} to {high:,.0f}, from {result.tests} bursts).")
