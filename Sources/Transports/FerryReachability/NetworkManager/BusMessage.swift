/// As much of a D-Bus message as it takes to call a method with strings, and to read a path or a number back.
package struct BusMessage: Sendable {
    package enum Kind: UInt8, Sendable {
        case call = 1
        case reply
        case error
        case signal
    }

    static let fixedSize: Int = 16
    /// Far larger than any reply or signal that this client expects.
    private static let sizeLimit: Int = 1 << 20
    private static let replySerialField: UInt8 = 5

    private let bytes: [UInt8]

    /// Takes a whole message, or its fixed part to learn its `size`.
    package init(_ bytes: some Sequence<UInt8>) { self.bytes = Array(bytes) }

    /// A method call that does not auto-start the service.
    static func call(
        serial: UInt32, to destination: String, path: String, interface: String, member: String, arguments: [String]
    ) -> [UInt8] {
        func number(_ value: Int) -> [UInt8] { UInt32(truncatingIfNeeded: value).littleEndian.nativeBytes }
        func text(_ value: String) -> [UInt8] { number(value.utf8.count) + Array(value.utf8) + [0] }
        func padded(_ bytes: [UInt8], to size: Int) -> [UInt8] {
            bytes + [UInt8](repeating: 0, count: -bytes.count & (size - 1))
        }
        let signature: [UInt8] = [UInt8(arguments.count)] + arguments.map { _ in UInt8(ascii: "s") } + [0]
        let values: [(code: UInt8, type: Unicode.Scalar, value: [UInt8])] = [
            (1, "o", text(path)), (2, "s", text(interface)), (3, "s", text(member)), (6, "s", text(destination)),
            (8, "g", signature),
        ]
        var (fields, body): ([UInt8], [UInt8]) = ([], [])
        for (code, type, value) in values {
            let start: [UInt8] = [code, 1, UInt8(ascii: type), 0]
            fields = padded(fields, to: 8) + start + value
        }
        for argument in arguments { body = padded(body, to: 4) + text(argument) }
        let (noAutoStart, version): (UInt8, UInt8) = (2, 1)
        let parts: [[UInt8]] = [
            [UInt8(ascii: "l"), Kind.call.rawValue, noAutoStart, version], number(body.count), number(Int(serial)),
            number(fields.count), padded(fields, to: 8), body,
        ]
        return Array(parts.joined())
    }

    package var kind: Kind? { bytes.dropFirst().first.flatMap { Kind(rawValue: $0) } }

    /// The length of the whole message; nil if it is unreasonably large.
    package var size: Int? {
        guard let bodyStart, let length = number(at: 4), bodyStart + length <= Self.sizeLimit else { return nil }
        return bodyStart + length
    }

    /// The serial number of the call that it answers.
    package var replySerial: UInt32? {
        var offset: Int = Self.fixedSize
        while offset + 8 <= min(bodyStart ?? 0, bytes.count), let value = number(at: offset + 4) {
            if bytes[offset] == Self.replySerialField { return UInt32(value) }
            switch Unicode.Scalar(bytes[offset + 2]) {
            case "u": offset += 8
            case "g": offset += 6 + Int(bytes[offset + 4])
            default: offset += 9 + value
            }
            offset = (offset + 7) & ~7
        }
        return nil
    }

    /// The body, read as a string or an object's path.
    package var text: String? {
        guard kind == .reply, let bodyStart, let length = number(at: bodyStart) else { return nil }
        return String(decoding: bytes.dropFirst(bodyStart + 4).prefix(length), as: UTF8.self)
    }

    /// The body, read as a variant that holds an unsigned number.
    package var variantNumber: Int? {
        guard kind == .reply, let bodyStart, bytes.dropFirst(bodyStart).starts(with: [1, UInt8(ascii: "u")]) else {
            return nil
        }
        return number(at: bodyStart + 4)
    }

    private var bodyStart: Int? { number(at: 12).map { (Self.fixedSize + $0 + 7) & ~7 } }

    private func number(at offset: Int) -> Int? {
        bytes[...].number(UInt32.self, at: offset).map {
            Int(bytes[0] == UInt8(ascii: "B") ? UInt32(bigEndian: $0) : UInt32(littleEndian: $0))
        }
    }
}
