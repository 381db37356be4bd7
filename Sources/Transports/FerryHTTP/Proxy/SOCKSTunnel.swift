import FerryCore
import FerrySockets
import FoundationEssentials

/// Asks a SOCKS5 proxy for a connection (RFC 1928), signing in if it wants that (RFC 1929).
@LoopActor
enum SOCKSTunnel {

    private static let version: UInt8 = 5
    private static let (anonymous, byPassword, noMethod): (UInt8, UInt8, UInt8) = (0, 2, 0xFF)
    private static let (ipv4, name, ipv6): (UInt8, UInt8, UInt8) = (1, 3, 4)
    private static let outages: Set<UInt8> = [1, 3, 4, 5, 6]
    private static let reasons: [UInt8: String] = [
        1: "it reported a general failure", 2: "its rules forbid that", 3: "the network is unreachable",
        4: "the host is unreachable",
        5: "the connection was refused", 6: "the attempt timed out", 7: "it does not support connecting",
        8: "it does not support that kind of address",
    ]

    /// - Parameter address: The destination's; nil leaves its name to the proxy.
    static func open(
        to destination: Origin, at address: FerryIPAddress?, through proxy: FerryProxy, on socket: AsyncSocket
    ) async throws {
        try await signIn(to: proxy, on: socket)
        let place: [UInt8] =
            try address.map { [$0.isIPv6 ? ipv6 : ipv4] + $0.bytes } ?? [name] + counted(destination.host, "host name")
        let port: [UInt8] = withUnsafeBytes(of: UInt16(clamping: destination.port).bigEndian) { Array($0) }
        try await socket.write(Data([version, 1, 0] + place + port))

        let outcome: UInt8 = try await readAnswer(from: socket)
        guard outcome == 0 else {
            let reason: String = reasons[outcome] ?? "it returned error code \(outcome)"
            let failure: FerryError = proxy.failure(
                "did not connect to \(destination.authority): \(reason)", isOutage: outages.contains(outcome))
            throw TunnelRefusal(failure: failure)
        }
        // The address that the proxy bound, which is of no use here.
        let start: [UInt8] = Array(try await socket.read(exactly: 3))
        guard let rest = [ipv4: 3, ipv6: 15, name: Int(start[2])][start[1]] else { throw notSOCKS }
        _ = try await socket.read(exactly: rest + port.count)
    }

    private static func signIn(to proxy: FerryProxy, on socket: AsyncSocket) async throws {
        let methods: [UInt8] = proxy.credential?.user == nil ? [anonymous] : [anonymous, byPassword]
        try await socket.write(Data([version, UInt8(methods.count)] + methods))
        let method: UInt8 = try await readAnswer(from: socket)
        if method == anonymous { return }
        guard method == byPassword || method == noMethod else { throw notSOCKS }
        guard method == byPassword, let credential = proxy.credential, let user = credential.user else {
            throw ProxyRefusal(by: proxy, headers: nil)
        }
        try await socket.write(Data(try [1] + counted(user, "user") + counted(credential.secret, "password")))
        guard try await socket.read(exactly: 2).last == 0 else { throw ProxyRefusal(by: proxy, headers: nil) }
    }

    private static func readAnswer(from socket: AsyncSocket) async throws -> UInt8 {
        let reply: [UInt8] = Array(try await socket.read(exactly: 2))
        guard reply[0] == version else { throw notSOCKS }
        return reply[1]
    }

    private static func counted(_ text: String, _ what: String) throws(FerryError) -> [UInt8] {
        guard let length = UInt8(exactly: text.utf8.count) else {
            throw FerryError(.invalidRequest, "SOCKS5 cannot carry a \(what) of more than 255 bytes")
        }
        return [length] + text.utf8
    }

    private static var notSOCKS: FerryError { .malformed("The reply is not SOCKS5; check the port and the scheme") }
}
