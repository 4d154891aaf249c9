"""Another tenant's job, which sends over TCP in bursts. Usage: tenant.py receive|send RECEIVER_ADDRESS FLOWS"""

import socket
import sys
import threading
import time

PORT = 5000
BURST_SECONDS = 2
PAUSE_SECONDS = 2
CHUNK = bytes(16384)


def receive(address, flows):
    with socket.create_server((address, PORT)) as server:
        print("ready", flush=True)
        for _ in range(flows):
            threading.Thread(target=drain, args=[server.accept()[0]]).start()


def drain(connection):
    while connection.recv(len(CHUNK)):
        pass


def send(address, flows):
    connections = [socket.create_connection((address, PORT)) for _ in range(flows)]
    start = time.monotonic()
    print("ready", flush=True)
    for connection in connections:
        threading.Thread(target=send_bursts, args=[connection, start]).start()


def send_bursts(connection, start):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, len(CHUNK))  # so that no long queue outlasts a burst
    while True:
        if (time.monotonic() - start) % (BURST_SECONDS + PAUSE_SECONDS) < BURST_SECONDS:
            connection.sendall(CHUNK)
        else:
            time.sleep(0.05)


if __name__ == "__main__":
    role, address, flows = sys.argv[1:]
    {"receive": receive, "send": send}[role](address, int(flows))
