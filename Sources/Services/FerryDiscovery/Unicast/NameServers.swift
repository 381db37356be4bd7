internal import CFerryResolver
import FerryCore
import Glibc

/// The system's name servers, asked through the C library's resolver, so that all of resolv.conf(5) applies.
///
/// Its calls block, so they run on threads. A cancelled caller returns at once, and its call is left to time out.
enum NameServers {
    private static let threads = BlockingPool(maximumThreads: 16)
    private static let noSuchName: UInt16 = 3

    /// The records of the type asked for. Their name may differ, where the server followed an alias.
    static func records(for key: DNSKey) async throws -> [DNSRecord] {
        try await threads.runAbandonably {
            let query = DNSMessage(
                id: .random(in: .min ... .max), flags: .recursionDesired, questions: [DNSQuestion(key: key)])
            guard let reply = DNSMessage(bytes: try send(query.bytes)) else {
                throw FerryError(.malformedMessage, "The DNS response is malformed")
            }
            guard [0, noSuchName].contains(reply.flags.responseCode) else {
                throw FerryError(.hostNotFound, "The DNS response has error code \(reply.flags.responseCode)")
            }
            return reply.answers.filter { $0.content.type == key.type }
        }
    }

    /// This only reads a file, so it does not queue behind questions to a server that is down.
    static func searchDomains() async throws -> [DNSName] {
        try await BlockingPool.disk.runAbandonably {
            var text = [UInt8](repeating: 0, count: 2048)
            let length = Int(ferry_resolver_search_domains(&text, Int32(text.count)))
            return text.prefix(length).split(separator: UInt8(ascii: " "))
                .compactMap { DNSName(String(decoding: $0, as: UTF8.self)) }
        }
    }

    private static func send(_ query: [UInt8]) throws -> [UInt8] {
        let capacity = Int(UInt16.max)
        return try Array(unsafeUninitializedCapacity: capacity) { answer, count in
            let length: Int32? = answer.baseAddress.map {
                ferry_resolver_send(query, Int32(query.count), $0, Int32(capacity))
            }
            guard let length, length >= 0 else {
                throw FerryError(.hostNotFound, "The servers in /etc/resolv.conf are down or returned an error")
            }
            count = min(Int(length), capacity)
        }
    }
}
