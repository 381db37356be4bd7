/// Packs messages into as few packets as possible, keeping each added part within one packet.
///
/// Answers that no one packet can hold are spread over several. A record or a probe that is too large goes alone, to be
/// fragmented (RFC 6762 17).
struct Packer {
    private let size: Int
    private let flags: DNSMessage.Flags
    private var full: [DNSMessage] = []
    private var current: DNSMessage
    private var included: Set<DNSRecord> = []
    /// Used only to measure size. A compressed message has the same size in any order.
    private var writer = DNSWriter()

    init(size: Int, flags: DNSMessage.Flags = []) {
        self.size = size
        self.flags = flags
        current = DNSMessage(flags: flags)
    }

    var messages: [DNSMessage] { current.isEmpty ? full : full + [current] }

    /// Adds `part`, without its additional records if they make it too large for any packet.
    mutating func add(_ part: DNSMessage) {
        var fresh: DNSMessage = part
        fresh.additionals.removeAll(where: included.contains)
        writer.write(fresh)
        if writer.bytes.count > size, !current.isEmpty || !part.additionals.isEmpty {
            var again: DNSMessage = part
            if current.isEmpty { again.additionals = [] } else { full.append(current) }
            current = DNSMessage(flags: flags)
            included = []
            writer = DNSWriter()
            return add(again)
        }
        if writer.bytes.count > size, part.questions.isEmpty, part.answers.count > 1 {
            writer = DNSWriter()
            for record in part.answers { add(DNSMessage(answers: [record])) }
            return
        }
        current.questions += fresh.questions
        current.answers += fresh.answers
        current.authorities += fresh.authorities
        current.additionals += fresh.additionals
        included.formUnion(fresh.answers + fresh.additionals)
    }
}
