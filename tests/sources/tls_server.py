"""Serves https on loopback under a new authority, `ca.pem`, until stdin ends.

It prints its port, and then a word for each connection.
"""

import socket
import ssl
import subprocess
import sys
import threading

NEW = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2"
LEAF = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
for command in (
    f"{NEW} -subj /CN=Company -keyout ca.key -out ca.pem",
    f"{NEW} -subj /CN=Shop -keyout shop.key -out shop.pem -CA ca.pem -CAkey ca.key {LEAF}",
):
    subprocess.run(command.split(), check=True, capture_output=True)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("shop.pem", "shop.key")
listener = socket.create_server(("127.0.0.1", 0))


def serve():
    while True:
        try:
            with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
                connection.recv(65536)
                print("served", flush=True)
                connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 6\r\n\r\nhello\n")
        except OSError:
            print("refused", flush=True)


print(listener.getsockname()[1], flush=True)
threading.Thread(target=serve, daemon=True).start()
sys.stdin.read()
