#!/usr/bin/env -S python3.15 -B
"""A web server for tests, which can also stand for the user's own proxy.

    web-server.py FOLDER [CERTIFICATE_AND_KEY]

prints its port and logs to FOLDER/requests and FOLDER/connections.

    /zeros/N        N bytes
    /redirect?URL   a 302
    /files/PATH     FOLDER/files/PATH
    /squid-error    a 503 that quotes the request, as Squid's do
    any other path  "hello", or the SHA-256 of the request's body
    CONNECT         a tunnel in which this server answers again; it dials nothing
"""

import hashlib
import ssl
import sys

import serving


class Handler(serving.Handler):
    def do_GET(self):
        body = self.read_body()
        self.note_request(len(body))
        path, _, query = self.path.partition("?")
        if path.startswith("/zeros/"):
            self.send_zeros(int(path.removeprefix("/zeros/")))
        elif path == "/redirect":
            self.send_whole(302, b"", {"Location": query})
        elif path.endswith("/squid-error"):
            page = str(self.headers).encode()
            self.send_whole(503, page, {"X-Squid-Error": "ERR_DNS_FAIL 0"})
        elif path.startswith("/files/"):
            file = self.server.folder / path[1:]
            self.send_whole(
                *((200, file.read_bytes()) if file.is_file() else (404, b""))
            )
        else:
            self.send_whole(
                200, hashlib.sha256(body).hexdigest().encode() if body else b"hello"
            )

    do_POST = do_PUT = do_GET

    def do_CONNECT(self):
        self.note_request(0)
        self.send_head(200, {})
        self.close_connection = False

    def send_zeros(self, left):
        block = memoryview(bytes(1 << 20))
        self.send_head(200, {"Content-Length": left})
        while left:
            left -= self.wfile.write(block[:left])


if __name__ == "__main__":
    server = serving.Server(Handler, sys.argv[1])
    if len(sys.argv) > 2:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[2])
        server.socket = context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
    server.run()
