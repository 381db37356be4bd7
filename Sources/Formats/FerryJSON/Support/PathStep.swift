import FerryBytes

/// One step from a container to its child.
package enum PathStep: CodingKey {
    case key(String)
    case index(Int)

    /// Containers may nest this deep. It is fixed, because decoding, comparing and freeing a tree all recurse.
    package static let maximumDepth: Int = 512
    package static let tooDeep: String = "Containers are nested more than \(maximumDepth) deep"

    static let superKey: PathStep = .key("super")

    package init(stringValue: String) { self = .key(stringValue) }

    package init(intValue: Int) { self = .index(intValue) }

    package var stringValue: String {
        switch self {
        case .key(let name): name
        case .index(let index): String(index)
        }
    }

    package var intValue: Int? {
        if case .index(let index) = self { index } else { nil }
    }
}

extension [PathStep] {
    /// Reads a JSON Pointer (RFC 6901). Every step is a key, since only the document can tell an index from one.
    init(pointer: String) throws {
        func invalid(_ rule: String) -> FerryJSONError {
            FerryJSONError(.invalidPointer, "'\(Wording.printable(pointer))' is not a JSON Pointer: \(rule)")
        }
        guard pointer.isEmpty || pointer.utf8.first == .slash else {
            throw invalid("write '/items' for a key, or '' for the root")
        }
        self = try pointer.utf8.split(separator: .slash, omittingEmptySubsequences: false).dropFirst().map { step in
            var name: [UInt8] = []
            var rest: Substring.UTF8View.Iterator = step.makeIterator()
            while let byte = rest.next() {
                switch (byte, byte == .tilde ? rest.next() : nil) {
                case (.tilde, .digitZero): name.append(.tilde)
                case (.tilde, .digitZero + 1): name.append(.slash)
                case (.tilde, _): throw invalid("within a key, write '~0' for '~' and '~1' for '/'")
                default: name.append(byte)
                }
            }
            return .key(String(decoding: name, as: UTF8.self))
        }
    }

    /// The path as a JSON Pointer.
    package var pointer: String {
        var bytes: [UInt8] = []
        for step in self {
            bytes.append(.slash)
            for byte in step.stringValue.utf8 {
                bytes += byte == .tilde ? [.tilde, .digitZero] : byte == .slash ? [.tilde, .digitZero + 1] : [byte]
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }
}
