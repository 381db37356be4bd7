import FerryHTTP
import FerrySockets
import Testing

@Suite struct HTTP2SessionTests {
    /// nghttp2 1.67 and 1.68 count such frames against the connection.
    @Test func aServerSurvivesTheFramesInFlightOfAnUploadThatItReset() async throws {
        try EventLoop.shared.start()
        #expect(try await endsAfterLateFrames() == false)
    }

    @LoopActor private func endsAfterLateFrames() throws -> Bool {
        let session = try HTTP2Session(servingStreams: 1, maximumHeaderBytes: 1000)
        defer { session.destroy() }
        func receive(_ bytes: [UInt8]) throws {
            try bytes.withUnsafeBytes { try session.receive($0) }
            var output: [UInt8] = []
            try session.send(into: &output, upTo: .max)
        }
        let settings: [UInt8] = [0, 0, 0, 4, 0, 0, 0, 0, 0]
        // POST http://a/ on stream 1.
        let headers: [UInt8] = [0, 0, 6, 1, 4, 0, 0, 0, 1, 0x83, 0x86, 0x84, 1, 1, 0x61]
        try receive(Array("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".utf8) + settings + headers)
        session.reset(1)
        for _ in 0..<3000 { try receive([0, 0, 1, 0, 0, 0, 0, 0, 1, 0x78]) }
        return session.isOver
    }
}
