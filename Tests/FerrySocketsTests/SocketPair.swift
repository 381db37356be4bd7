import FerryCore
import FerrySockets
import Foundation
import Testing

/// Two ends of a connection.
@LoopActor
func socketPair(at address: SocketAddress = .loopback(port: 0)) async throws -> (AsyncSocket, AsyncSocket) {
    let listener = try Listener(at: address)
    defer { listener.close() }
    let client = try await SocketStream.connect(toFirstOf: [listener.address])
    return (AsyncSocket(client), AsyncSocket(try #require(try await listener.accept())))
}

extension AsyncSocket {
    func readToEnd() async throws -> Data {
        var bytes = Data()
        while let more = try await read(timeout: .seconds(30)) { bytes += more }
        return bytes
    }
}

/// The `FerryError` that `body` throws, if it does.
func failure(of body: () async throws -> some Any) async throws -> FerryError? {
    do { _ = try await body() } catch let error as FerryError { return error }
    return nil
}
