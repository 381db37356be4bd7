"""An HTTP/3 server on aioquic that misbehaves as each request's path asks. It prints its port, then each path.

Usage: scripted.py CERTIFICATE KEY
"""

import asyncio
import sys

from aioquic.asyncio import QuicConnectionProtocol, serve
from aioquic.h3.connection import ErrorCode, H3Connection
from aioquic.h3.events import DataReceived, HeadersReceived
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.events import ProtocolNegotiated

seen: set[str] = set()


class Protocol(QuicConnectionProtocol):
    http = None

    def quic_event_received(self, event):
        if isinstance(event, ProtocolNegotiated):
            self.http = H3Connection(self._quic)
            self.requests: dict[int, tuple[dict[bytes, bytes], bytearray]] = {}
        for message in self.http.handle_event(event) if self.http else []:
            fields, body = self.requests.setdefault(message.stream_id, ({}, bytearray()))
            if isinstance(message, DataReceived):
                body += message.data
            elif isinstance(message, HeadersReceived):
                fields.update(message.headers)
                if b"expect" in dict(message.headers):
                    self.interim(message.stream_id, b"100")
            if message.stream_ended:
                self.answer(self.http, message.stream_id, fields, bytes(body))

    def interim(self, stream, status):
        # aioquic would take the next section for trailers.
        assert self.http
        state = self.http._get_or_create_stream(stream).headers_send_state
        self.http.send_headers(stream, [(b":status", status)])
        self.http._get_or_create_stream(stream).headers_send_state = state

    def misdirect_in_reverse(self, http, stream):
        http.send_headers(stream, [(b":status", b"421"), (b"x-pad", b"~" * 1800)])
        http.send_data(stream, b"x" * 300, end_stream=False)
        # Pacing lets the packets out only as its clock advances.
        times = [self._loop.time() + step * 0.003 for step in range(5)]
        packets = [packet for time in times for packet in self._quic.datagrams_to_send(time)]
        assert self._transport
        for data, address in reversed(packets):
            self._transport.sendto(data, address)

    def answer(self, http, stream, fields, body):
        path = fields[b":path"].decode()
        print(path, flush=True)
        is_first = path not in seen
        seen.add(path)
        resets = {"/fallback": ErrorCode.H3_VERSION_FALLBACK, "/reset": ErrorCode.H3_INTERNAL_ERROR}
        if path == "/reject" or (path == "/reject-once" and is_first):
            return self._quic.reset_stream(stream, ErrorCode.H3_REQUEST_REJECTED)
        if path in resets:
            return self._quic.reset_stream(stream, resets[path])
        if path == "/reordered":
            return self.misdirect_in_reverse(http, stream)
        extra = {
            "/malformed": [(b"connection", b"keep-alive")],
            "/short": [(b"content-length", b"99")],
            "/large-head": [(b"x-large", b"a" * 2000)],
        }
        http.send_headers(stream, [(b":status", b"421" if path == "/misdirected" else b"200"), *extra.get(path, [])])
        http.send_data(stream, b"quic" + body, end_stream=path != "/trailers")
        if path == "/trailers":
            http.send_headers(stream, [(b"x-sum", fields[b"x-sum"])], end_stream=True)
        return None


async def main():
    configuration = QuicConfiguration(is_client=False, alpn_protocols=["h3"])
    configuration.load_cert_chain(*sys.argv[1:])
    server = await serve("127.0.0.1", 0, configuration=configuration, create_protocol=Protocol)
    assert server._transport
    print(server._transport.get_extra_info("sockname")[1], flush=True)
    await asyncio.Future()


asyncio.run(main())
