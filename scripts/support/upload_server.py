"""A loopback server for tus 1.0 and the IETF's resumable uploads, which spoils requests by a plan.

scripts/faults and the tests share it. Each request with content takes the next fault of the plan:

    pass                  none
    reset, cut            the connection is reset, or closed, after a share of the content
    stall                 it stops reading after a share
    hold                  the same, until `wait_for_release` returns
    expire                it resets after a share, and drops the upload
    ignore                it acknowledges the request and keeps nothing
    refuse NNN            it answers with that status and keeps nothing
    lose                  it completes the upload, and resets in place of answering
    reject NNN            it completes the upload, and answers with that status

The last two wait for a request that ends an upload.
"""

import collections
import dataclasses
import http.server
import os
import socket
import socketserver
import struct
import sys
import threading
import time
from typing import Any

PIECE = 32 << 10


@dataclasses.dataclass
class Settings:
    plan: list[str] = dataclasses.field(default_factory=list)
    # How much of a request's content comes before its fault.
    share: float = 0.25
    # Seconds to wait after each piece of content.
    pause: float = 0
    # Without one, the server knows nothing of the draft.
    interop_version: str | None = "6"
    # What stands before and after the number in an upload's Location.
    location_prefix: str = "/uploads/"
    location_suffix: str = ""
    maximum_size: int | None = None
    maximum_append_size: int | None = None
    # What the size of a PATCH must be a multiple of, unless it ends the upload.
    alignment: int = 1
    drops_completed: bool = False


@dataclasses.dataclass
class Upload:
    number: str
    length: int
    content: bytearray = dataclasses.field(default_factory=bytearray)
    is_complete: bool = False
    # The one request that may add to it. A later one takes its place.
    writer: object = None


class UploadServer(http.server.ThreadingHTTPServer):
    def __init__(self, settings: Settings) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.settings = settings
        self.uploads: dict[str, Upload] = {}
        self.completed: list[bytes] = []
        self.counts: collections.Counter[str] = collections.Counter()
        self.lock = threading.Lock()

    def server_bind(self) -> None:
        # With a small buffer, a client cannot get far ahead of what has been read.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 << 10)
        # That of HTTPServer would look up a name.
        socketserver.TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)

    def note_request(self, request: "Handler") -> None:
        pass

    def note_completed(self, content: bytes) -> None:
        self.completed.append(content)

    def wait_for_release(self) -> None:
        pass

    def next_fault(self, is_last: bool) -> str:
        plan = self.settings.plan
        with self.lock:
            if not plan or (plan[0].startswith(("lose", "reject")) and not is_last):
                return "pass"
            self.counts[plan[0]] += 1
            return plan.pop(0)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: UploadServer

    def log_message(self, *_: Any) -> None:
        pass

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        self.size = int(self.headers["Content-Length"] or 0)
        self.is_tus = self.headers["Tus-Resumable"] == "1.0.0"
        self.is_draft = bool(self.server.settings.interop_version and self.headers["Upload-Draft-Interop-Version"])
        with self.server.lock:
            self.server.note_request(self)
        return True

    def answer(self, status: int, fields: dict[str, object] | None = None, body: bytes = b"") -> None:
        self.send_response(status)
        length = {} if status in (104, 204) else {"Content-Length": len(body)}
        location = {"Location": "/page"} if status == 303 else {}
        for name, value in {**length, **location, **(fields or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def refuse(self, status: int, fields: dict[str, object] | None = None) -> None:
        # Closing with content unread would reset the connection, and might take the answer with it.
        self.rfile.read(self.size)
        self.answer(status, fields)

    def reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        os.close(self.connection.detach())
        self.close_connection = True

    def limits(self) -> dict[str, object]:
        settings = self.server.settings
        if not self.is_draft:
            return {"Tus-Max-Size": settings.maximum_size} if settings.maximum_size else {}
        limits = {"min-size": 0, "max-size": settings.maximum_size, "max-append-size": settings.maximum_append_size}
        return {"Upload-Limit": ", ".join(f"{name}={value}" for name, value in limits.items() if value is not None)}

    def take_upload(self) -> Upload | None:
        with self.server.lock:
            upload = self.server.uploads.get(self.path.split("?")[0].rsplit("/")[-1])
            if upload:
                upload.writer = self
            return upload

    def do_GET(self) -> None:
        self.answer(200, body=b"page")

    def do_OPTIONS(self) -> None:
        self.answer(204, self.limits())

    def do_HEAD(self) -> None:
        upload = self.take_upload()
        if not upload or not (self.is_tus or self.is_draft):
            return self.answer(412 if upload else 404)
        fields: dict[str, object] = {"Upload-Offset": len(upload.content), "Upload-Length": upload.length}
        if self.is_draft:
            fields |= {"Upload-Complete": f"?{upload.is_complete:d}", **self.limits()}
        return self.answer(204, fields)

    def do_DELETE(self) -> None:
        upload = self.take_upload()
        if upload:
            self.server.uploads.pop(upload.number, None)
        self.answer(204 if upload else 404)

    def do_POST(self) -> None:
        settings = self.server.settings
        length = int(self.headers["Upload-Length"] or self.size)
        if self.is_tus and length > (settings.maximum_size or length):
            return self.refuse(413, self.limits())
        with self.server.lock:
            self.server.counts["created"] += 1
            upload = Upload(str(self.server.counts["created"]), length, writer=self)
            self.server.uploads[upload.number] = upload
        location = {"Location": settings.location_prefix + upload.number + settings.location_suffix, **self.limits()}
        if self.is_tus or self.headers["Upload-Complete"] == "?0":
            if length == 0:
                self.complete(upload)
            return self.answer(201, location)
        if self.is_draft:
            self.answer(104, {"Upload-Draft-Interop-Version": settings.interop_version, **location})
        return self.receive(upload, is_last=True)

    def do_PUT(self) -> None:
        self.do_POST()

    def do_PATCH(self) -> None:
        settings = self.server.settings
        upload = self.take_upload()
        if not upload:
            return self.refuse(404)
        media_type = "application/offset+octet-stream" if self.is_tus else "application/partial-upload"
        if self.headers["Content-Type"] != media_type or not (self.is_tus or self.is_draft):
            return self.refuse(415)
        offset = int(self.headers["Upload-Offset"])
        if offset != len(upload.content):
            return self.refuse(409)
        if self.size > (settings.maximum_append_size or self.size):
            return self.refuse(413)
        end = offset + self.size
        is_last = end == upload.length if self.is_tus else self.headers["Upload-Complete"] == "?1"
        fits = end == upload.length if is_last else end <= upload.length and self.size % settings.alignment == 0
        if upload.is_complete or not fits:
            return self.refuse(400)
        self.server.counts["resumed"] += offset > 0 and self.size > 1
        return self.receive(upload, is_last)

    def receive(self, upload: Upload, is_last: bool) -> None:
        fault, _, status = self.server.next_fault(is_last).partition(" ")
        if fault in ("refuse", "ignore"):
            return self.refuse(int(status or 204), {"Upload-Offset": len(upload.content)})
        first = int(self.size * self.server.settings.share)
        is_alive = self.store(upload, first)
        if fault == "hold":
            self.server.wait_for_release()
        if fault == "expire":
            self.server.uploads.pop(upload.number, None)
        if fault in ("reset", "expire"):
            return self.reset()
        deadline = time.monotonic() + 120
        while fault == "stall" and upload.writer is self and time.monotonic() < deadline:
            time.sleep(0.02)
        if fault in ("cut", "stall") or not is_alive or not self.store(upload, self.size - first, is_last):
            self.close_connection = True
            return None
        if fault == "lose":
            return self.reset()
        if fault == "reject":
            return self.answer(int(status), body=b"rejected")
        if self.is_tus or not is_last:
            return self.answer(204, {"Upload-Offset": len(upload.content)})
        return self.answer(200, body=b"stored")

    def store(self, upload: Upload, count: int, is_last: bool = False) -> bool:
        """Returns False if the content breaks off, or another request takes over."""
        while True:
            piece = self.rfile.read(min(count, PIECE))
            with self.server.lock:
                if upload.writer is not self or (count and not piece):
                    return False
                upload.content += piece
                count -= len(piece)
                if count == 0:
                    if is_last:
                        self.complete(upload)
                    return True
            time.sleep(self.server.settings.pause)

    def complete(self, upload: Upload) -> None:
        upload.is_complete = True
        self.server.note_completed(bytes(upload.content))
        if self.server.settings.drops_completed:
            self.server.uploads.pop(upload.number, None)
