/// A DNS message (RFC 1035 4.1).
struct DNSMessage: Equatable, Sendable {
    struct Flags: OptionSet, Sendable {
        static let response = Flags(rawValue: 0x8000)
        static let authoritative = Flags(rawValue: 0x0400)
        static let truncated = Flags(rawValue: 0x0200)
        static let recursionDesired = Flags(rawValue: 0x0100)
        static let answer: Flags = [.response, .authoritative]

        let rawValue: UInt16

        var operation: UInt16 { rawValue >> 11 & 0xF }
        var responseCode: UInt16 { rawValue & 0xF }
    }

    var id: UInt16 = 0
    var flags: Flags = []
    var questions: [DNSQuestion] = []
    var answers: [DNSRecord] = []
    var authorities: [DNSRecord] = []
    var additionals: [DNSRecord] = []

    var records: [DNSRecord] { answers + authorities + additionals }
    var isEmpty: Bool { questions.isEmpty && answers.isEmpty && authorities.isEmpty && additionals.isEmpty }

    var bytes: [UInt8] {
        let counts: [Int] = [questions.count, answers.count, authorities.count, additionals.count]
        var writer = DNSWriter(header: [id, flags.rawValue] + counts.map(UInt16.init(clamping:)))
        writer.write(self)
        return writer.bytes
    }
}
