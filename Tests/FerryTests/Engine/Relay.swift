import FerryTestSupport
import Foundation

/// Passes TCP on to a port, and can be slow or go silent as a network does.
struct Relay {
    private let server: PythonServer

    /// - Parameter bytesPerSecond: Towards the client; 0 for no limit.
    init(to port: Int, bytesPerSecond: Int = 0) async throws {
        server = try await PythonServer(script: Self.script, arguments: ["\(port)", "\(bytesPerSecond)"])
    }

    func url(_ path: String) -> URL { server.url(path, scheme: "https") }

    /// Makes the open connections swallow all bytes. New ones work.
    func silence() async throws {
        server.process.send(SIGUSR1)
        try await server.process.waitUntil("go silent") { server.process.output.contains("silent") }
    }

    private static let script = """
        import asyncio, signal, sys
        port, rate, era = int(sys.argv[1]), int(sys.argv[2]), 0
        async def pump(reader, writer, rate):
            born = era
            while data := await reader.read(4096):
                if born == era:
                    writer.write(data)
                    await asyncio.sleep(len(data) / rate if rate else 0)
            writer.close()
        async def serve(reader, writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(pump(reader, far_writer, 0), pump(far_reader, writer, rate), return_exceptions=True)
        def silence():
            global era
            era += 1
            print("silent")
        async def main():
            asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, silence)
            server = await asyncio.start_server(serve, "127.0.0.1", 0)
            print(server.sockets[0].getsockname()[1])
            await server.serve_forever()
        asyncio.run(main())
        """
}
