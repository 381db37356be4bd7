"""Relays loopback connections to a port with a delay, and prints the port that it listens on.

Usage: relay.py PORT ROUND_TRIP_SECONDS

It reads all that it is sent, so only the protocol's own windows limit what is under way.
"""

import asyncio
import sys
from contextlib import suppress


async def _carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    clock = asyncio.get_running_loop().time
    under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def receive() -> None:
        with suppress(OSError):
            while chunk := await source.read(1 << 20):
                under_way.put_nowait((clock() + delay, chunk))
        under_way.put_nowait((clock() + delay, b""))

    receiver = asyncio.create_task(receive())
    with suppress(OSError):
        while True:
            due, chunk = await under_way.get()
            if due > clock():
                await asyncio.sleep(due - clock())
            if not chunk:
                break
            sink.write(chunk)
            await sink.drain()
    receiver.cancel()
    sink.close()


async def _serve(port: int, delay: float) -> None:
    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port, limit=1 << 20)
        await asyncio.gather(_carry(reader, far_writer, delay), _carry(far_reader, writer, delay))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1]), float(sys.argv[2]) / 2))
