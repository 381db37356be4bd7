import Foundation

extension PythonServer {
    /// A server on Python's websockets. It echoes, except on the paths that its script names, and prints
    /// "closed CODE REASON" as each connection ends. It accepts the subprotocol "chat".
    package static func webSockets(certificate leaf: TestPKI.Leaf? = nil) async throws -> PythonServer {
        let pki = try await TestPKI.shared
        let files = leaf.map { [pki.certificate($0).path, pki.key($0).path] }
        return try await PythonServer(
            script: """
                import asyncio, os, ssl, sys, websockets
                async def serve(socket):
                    request = getattr(socket, "request", None)
                    path, headers = (request.path, request.headers) if request else (socket.path, socket.request_headers)
                    try:
                        if path == "/fragments":
                            await socket.send(["a", "é", "c"])
                            await socket.send([b"1", b"2"])
                        elif path == "/headers":
                            await socket.send(str(headers))
                        elif path == "/ping":
                            await (await socket.ping(b"there?"))
                            print("ponged")
                        elif path == "/refuse":
                            await socket.send("last")
                            await socket.close(4001, "not you")
                        elif path == "/flood":
                            for count in range(1000):
                                # Zeros would deflate so well that the whole flood fitted into the socket buffers.
                                await socket.send(os.urandom(65536))
                                print("sent", count)
                        else:
                            async for message in socket:
                                await socket.send(message)
                    except websockets.ConnectionClosed:
                        pass
                    await socket.close()
                    print("closed", socket.close_code, socket.close_reason)
                async def main():
                    context = None
                    if sys.argv[1:]:
                        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                        context.load_cert_chain(*sys.argv[1:])
                    choice = {} if websockets.__version__ < "14" else {
                        "select_subprotocol": lambda _, offers: "chat" if "chat" in offers else None}
                    async with websockets.serve(
                            serve, "127.0.0.1", 0, ssl=context, subprotocols=["chat"], max_size=None, **choice) as server:
                        print(list(server.sockets)[0].getsockname()[1])
                        await asyncio.Future()
                asyncio.run(main())
                """,
            arguments: files ?? [])
    }
}
