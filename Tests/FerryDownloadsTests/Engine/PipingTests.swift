import Ferry
import FerrySockets
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

/// Large bodies on plain connections go to their files through a pipe.
@Suite(.serialized) struct PipingTests {
    static let served = Served(bytes: noise(9 << 20))
    let served = Self.served

    @Test(arguments: Nginx.Listener.allCases)
    func onlyPlainHTTP1IsPipedAndItsConnectionServesAgain(listener: Nginx.Listener) async throws {
        let nginx = try await Nginx()
        try nginx.root.write("large", served.bytes)
        var configuration = FerrySession.Configuration()
        configuration.tls.roots = .file(nginx.pki.ca)
        let session = FerrySession(configuration: configuration)
        let url = nginx.url("/large", on: listener)
        var (whole, piped) = (Data(), 0)
        try await session.stream(FerryRequest(url: url, headers: ["Cache-Control": "no-store"])) { response in
            var pieces = response.body.makeAsyncIterator()
            while let piece = try await pieces.nextPiece() {
                if case .piped = piece { piped += piece.count }
                switch piece {
                case .data(let data): whole += data
                case .piped(let bytes): whole += try bytes.take()
                }
            }
        }
        #expect(whole == served.bytes)
        #expect((piped > 4 << 20) == (url.scheme == "http"))
        let again = try await session.data(for: FerryRequest(url: url, headers: ["Cache-Control": "no-store"]))
        #expect(again.body == served.bytes && again.exchange?.timeline.isConnectionReused == true)
    }

    @Test(arguments: [1, 4])
    func savesEveryByteAndCountsThem(connections: Int) async throws {
        var rig = try await Rig()
        rig.serve(served)
        rig.options.connections = connections
        let task = rig.session.downloadTask(for: rig.request, to: rig.file, options: rig.options)
        task.resume()
        _ = try await task.value
        try rig.expectOnlyFile(served.bytes)
        #expect(task.progress.bytesReceived == served.bytes.count)
    }

    @Test func aBodyThatIsCutKeepsWhatCameAndResumes() async throws {
        let rig = try await Rig()
        let kept = try await rig.breakOff(served, after: 4_000_001)
        #expect(kept?.bytesReceived == 4_000_001)
        rig.serve(served)
        try await rig.download()
        try rig.expectOnlyFile(served.bytes)
        #expect(rig.ranged == [false, true])
    }

    @LoopActor @Test func aDownloadDoesWithoutWhenTheProcessHasItsShareOfPipes() async throws {
        var pipes = (0...KernelPipe.limit).compactMap { _ in KernelPipe() }
        #expect((1...KernelPipe.limit).contains(pipes.count))
        try await savesEveryByteAndCountsThem(connections: 1)
        pipes = []
        #expect(KernelPipe() != nil)
    }

    @Test func aStallTimesOut() async throws {
        let rig = try await Rig { $0.timeouts.idle = .seconds(1) }
        let head = "HTTP/1.1 200 OK\r\nETag: \"one\"\r\nContent-Length: \(served.bytes.count)\r\n\r\n"
        rig.server.on("*", .raw(Data(head.utf8) + served.bytes.prefix(3_000_000)) + .stall)
        let error = try await failure(.idleTimedOut) { try await rig.download() }
        #expect(error.resumeData?.bytesReceived == 3_000_000)
    }

    @Test func aReaderWhoIsAwayDoesNotTimeOut() async throws {
        let rig = try await Rig { $0.timeouts.idle = .seconds(1) }
        rig.serve(served)
        var (count, hasPaused) = (0, false)
        try await rig.session.stream(FerryRequest(url: rig.request.url, headers: ["Cache-Control": "no-store"])) {
            var pieces = $0.body.makeAsyncIterator()
            while let piece = try await pieces.nextPiece() {
                count += piece.count
                guard case .piped(let bytes) = piece else { continue }
                _ = try bytes.take()
                if !hasPaused { try await Task.sleep(for: .milliseconds(1500)) }
                hasPaused = true
            }
        }
        #expect(count == served.bytes.count && hasPaused)
    }

    @Test func bytesThatAFileRefusesCanStillBeTaken() async throws {
        let rig = try await Rig()
        rig.serve(served)
        let readOnly = try OpenFile(reading: rig.folder.write("file", Data()).path)
        var (whole, refusals) = (Data(), 0)
        try await rig.session.stream(FerryRequest(url: rig.request.url, headers: ["Cache-Control": "no-store"])) {
            var pieces = $0.body.makeAsyncIterator()
            while let piece = try await pieces.nextPiece() {
                switch piece {
                case .data(let data): whole += data
                case .piped(let bytes):
                    if bytes.move(to: readOnly, at: 0) == 0 { refusals += 1 }
                    whole += try bytes.take()
                }
            }
        }
        #expect(whole == served.bytes && refusals > 0)
    }
}
