import FerryTestSupport
import Foundation
import Testing

/// Lines that are piped to a WebSocket, and their answers.
@Suite struct WebSocketReplyTests {
    let peer: PythonServer

    /// It answers each line after as many seconds as that says.
    init() async throws {
        peer = try await PythonServer(
            script: """
                import asyncio, websockets
                async def serve(socket):
                    if getattr(socket, "request", socket).path == "/greet":
                        await socket.send("hello")
                    async for line in socket:
                        if line == "quit":
                            return
                        if line != "ignore":
                            await asyncio.sleep(float(line))
                            await socket.send("after " + line)
                async def main():
                    async with websockets.serve(serve, "127.0.0.1", 0) as server:
                        print(list(server.sockets)[0].getsockname()[1])
                        await asyncio.Future()
                asyncio.run(main())
                """)
    }

    func ask(_ input: String, _ flags: String...) async throws -> ProcessResult {
        try await startGet(flags + ["\(peer.url(scheme: "ws"))"], input: input).wait()
    }

    @Test func aSlowAnswerIsPrinted() async throws {
        #expect(try await ask("0\n2.5\n").checked().output == "after 0\nafter 2.5\n")
    }

    @Test func aMissingAnswerIsAFailure() async throws {
        let silent = try await ask("ignore\n", "--idle-timeout", "1")
        #expect(silent.status == 28 && silent.errors.contains("no answer"), "\(silent)")
        let closed = try await ask("quit\n")
        #expect(closed.status == 1 && closed.errors.contains("no answer"), "\(closed)")
        let short = try await ask("0\nquit\n")
        #expect(short.status == 0 && short.errors.contains("1 of 2 answers"), "\(short)")
    }

    @Test func theNumberOfAnswersCanBeGiven() async throws {
        #expect(try await ask("ignore\n0\n", "--replies", "1").checked().output == "after 0\n")
    }

    @Test func aGreetingIsNoAnswer() async throws {
        // The line comes late, so that the greeting is first however slow the machine is.
        let folder = try TemporaryDirectory()
        let line = """
            (until [ -s out ]; do sleep 0.05; done; echo ignore) | "$0" get --idle-timeout 1 \(peer.url("/greet", scheme: "ws")) > out
            """
        let result = try await ChildProcess.run(
            "sh", ["-c", line, TestProcess.builtProduct("ferry").path], directory: folder.url)
        #expect(result.status == 28 && result.errors.contains("no answer"), "\(result)")
    }
}
