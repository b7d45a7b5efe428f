"""A proxy on loopback in front of a test broker, which can drop connections as they sign in."""

import socket
import socketserver
import threading
from contextlib import suppress

SASL_HANDSHAKE, SASL_AUTHENTICATE = 17, 36


class DroppingProxy(socketserver.ThreadingTCPServer):
    """Closes a connection at a request with the API key `drops`. It cannot see into TLS."""

    daemon_threads = True

    def __init__(self, broker, drops):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.broker = ("127.0.0.1", int(broker.rpartition(":")[2]))
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.drops = drops
        self.dropped = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.broker) as broker:
            threading.Thread(target=self._answer, args=(broker,), daemon=True).start()
            while length := self.rfile.read(4):
                request = self.rfile.read(int.from_bytes(length))
                if int.from_bytes(request[:2]) == self.server.drops:
                    self.server.dropped += 1
                    break
                broker.sendall(length + request)
            broker.shutdown(socket.SHUT_RDWR)

    def _answer(self, broker):
        with suppress(OSError):
            while answer := broker.recv(65536):
                self.request.sendall(answer)
