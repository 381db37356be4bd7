import FerryCore
import FerrySockets
import FoundationEssentials

/// Asks a recursive name server one question, by UDP and for a long answer by TCP.
struct NameServer: Sendable {
    private static let timeout: Duration = .seconds(2)
    private static let noSuchName: UInt16 = 3

    let address: FerrySocketAddress

    /// The records of the type asked for. Their name may differ, where the server followed an alias.
    func records(for key: DNSKey) async throws -> [DNSRecord] {
        let query: DNSMessage = DNSMessage(
            id: .random(in: .min ... .max), flags: .recursionDesired, questions: [DNSQuestion(key: key)])
        let reply: DNSMessage = if let whole = try await askByUDP(query) { whole } else { try await askByTCP(query) }
        guard [0, Self.noSuchName].contains(reply.flags.responseCode) else {
            throw FerryError(.hostNotFound, "\(address) answered with error \(reply.flags.responseCode)")
        }
        return reply.answers.filter { $0.content.type == key.type }
    }

    private static func reply(_ data: Data, to query: DNSMessage) -> DNSMessage? {
        guard let reply = DNSMessage(bytes: Array(data)), reply.id == query.id, reply.flags.contains(.response),
            reply.questions == query.questions
        else { return nil }
        return reply
    }

    /// Nil if the answer did not fit.
    private func askByUDP(_ query: DNSMessage) async throws -> DNSMessage? {
        let socket: FerryDatagramSocket = try await .bind(to: .unspecified(isIPv6: address.address.isIPv6))
        defer { socket.close() }
        try await socket.send(Data(query.bytes), to: address)
        let deadline: Uptime = Uptime.now.after(Self.timeout)
        while Uptime.now < deadline, let datagram = try await socket.receive(timeout: deadline - .now) {
            guard datagram.source == address else { continue }
            // A server may cut its answer in mid-record, so only the header is read of one that says it is cut.
            let header: [UInt8] = Array(datagram.data.prefix(4)) + Array(repeating: 0, count: 8)
            if let head = DNSMessage(bytes: header), head.id == query.id, head.flags.contains(.truncated) { return nil }
            if let reply = Self.reply(datagram.data, to: query) { return reply }
        }
        throw FerryError(.idleTimedOut, "\(address) did not answer")
    }

    private func askByTCP(_ query: DNSMessage) async throws -> DNSMessage {
        let stream: FerrySocketStream = try await .connect(to: [address], timeout: Self.timeout)
        defer { stream.close() }
        let bytes: [UInt8] = query.bytes
        try await stream.write(Data(UInt16(bytes.count).networkBytes + bytes), timeout: Self.timeout)
        let length: Int = try await stream.read(exactly: 2, timeout: Self.timeout).reduce(0) { $0 << 8 | Int($1) }
        guard let reply = Self.reply(try await stream.read(exactly: length, timeout: Self.timeout), to: query) else {
            throw FerryError(.malformedMessage, "\(address) sent a malformed answer")
        }
        return reply
    }
}
