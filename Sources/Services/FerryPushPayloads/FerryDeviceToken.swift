import FerryCore
import FerryPlatform

/// The address of one app on one device. In JSON it is a string of hexadecimal digits.
public struct FerryDeviceToken: Hashable, Sendable, CustomStringConvertible {
    /// Tokens vary in length. Apple's have had from 32 to 128 bytes.
    private static let maximumBytes: Int = 1024

    /// The token as lower-case hexadecimal digits.
    public let hex: String

    /// Parses a hexadecimal token of up to 1,024 bytes. It may have spaces, capitals, or the angle brackets of
    /// `NSData`'s description.
    ///
    /// - Throws: `invalidDeviceToken`. The message does not repeat the text.
    public init(_ text: String) throws {
        let isClean: Bool = text.withBytes { bytes in bytes.allSatisfy { $0.hexValue != nil && !$0.isUppercase } }
        hex = isClean ? text : try Self.cleaned(text)
        let count: Int = hex.utf8.count
        guard count > 0 else { throw Self.invalid("is empty") }
        guard count <= 2 * Self.maximumBytes else { throw Self.invalid("exceeds \(Self.maximumBytes) bytes") }
        guard count.isMultiple(of: 2) else { throw Self.invalid("has an odd number of digits (\(count))") }
    }

    /// Takes the bytes that the system gives an app.
    public init(bytes: Data) throws {
        try self.init(bytes.hexDigits)
    }

    /// The same as ``hex``.
    public var description: String { hex }

    private static func cleaned(_ text: String) throws -> String {
        var scalars: ArraySlice<Unicode.Scalar> = text.unicodeScalars.filter {
            !$0.properties.isWhitespace && $0 != "\u{FEFF}" && $0 != "\u{200B}"
        }.map { $0 }[...]
        if scalars.first == "<", scalars.last == ">" { scalars = scalars.dropFirst().dropLast() }
        if let stray = scalars.first(where: { !$0.isASCII || UInt8($0.value).hexValue == nil }) {
            guard !text.contains("...") else {
                throw invalid("has been shortened with \"...\"; print all of its bytes")
            }
            throw invalid("holds \(String(stray).quoted), which is not a hexadecimal digit")
        }
        return String(decoding: scalars.map { UInt8($0.value).lowercased }, as: UTF8.self)
    }

    private static func invalid(_ fault: String) -> FerryError {
        FerryError(.invalidDeviceToken, "The device token \(fault)")
    }
}

extension FerryDeviceToken: Codable {
    /// Reads a string as ``init(_:)`` does.
    public init(from decoder: any Decoder) throws {
        let container: any SingleValueDecodingContainer = try decoder.singleValueContainer()
        let text: String = try container.decode(String.self)
        do { try self.init(text) } catch {
            throw DecodingError.dataCorruptedError(in: container, debugDescription: "\(error)")
        }
    }

    /// Writes ``hex``.
    public func encode(to encoder: any Encoder) throws {
        var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
        try container.encode(hex)
    }
}
