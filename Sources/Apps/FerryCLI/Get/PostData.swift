import Ferry
import FoundationEssentials

/// The values of `-d` and related flags, joined as curl joins them.
struct PostData {
    private static let at = UInt8(ascii: "@")

    private let pieces: [Arguments.Use]

    init(_ pieces: [Arguments.Use]) { self.pieces = pieces }

    func body() async throws -> FerryBody {
        // A single `--data-binary` file is streamed. A pipe is read into memory, so that it has a length and can be
        // sent again.
        if pieces.count == 1, let piece = pieces.first, piece.flag == .dataBinary, piece.bytes.first == Self.at {
            return try await Self.source(piece.bytes.dropFirst(), of: piece.flag).bodyOfKnownLength()
        }
        return .data(try await bytes())
    }

    func bytes() async throws -> Data {
        var whole = Data()
        for (index, piece) in pieces.enumerated() {
            if index > 0, piece.flag != .jsonBody { whole.append(UInt8(ascii: "&")) }
            whole.append(try await Self.content(of: piece))
        }
        return whole
    }

    private static func content(of piece: Arguments.Use) async throws -> Data {
        if piece.flag == .urlQuery, piece.bytes.first == UInt8(ascii: "+") { return Data(piece.bytes.dropFirst()) }
        if piece.flag == .dataURLEncode || piece.flag == .urlQuery {
            return try await encoded(piece.bytes, of: piece.flag)
        }
        guard piece.flag != .dataRaw, piece.bytes.first == at else { return Data(piece.bytes) }
        let file: Source = try source(piece.bytes.dropFirst(), of: piece.flag)
        if piece.flag == .dataBinary { return try await file.data() }
        let text: Data = try await file.textData()
        return piece.flag == .jsonBody ? text : Data(text.withUnsafeBytes { $0.filter { $0 != 0x0A && $0 != 0x0D } })
    }

    private static func encoded(_ bytes: [UInt8], of flag: Flag) async throws -> Data {
        guard let mark = bytes.firstIndex(of: UInt8(ascii: "=")) ?? bytes.firstIndex(of: at) else {
            return Data(Self.escaping(bytes).utf8)
        }
        let rest: ArraySlice<UInt8> = bytes[(mark + 1)...]
        let value: Data = bytes[mark] == at ? try await source(rest, of: flag).data() : Data(rest)
        return Data(bytes[..<mark]) + Data(((mark > 0 ? "=" : "") + Self.escaping(value)).utf8)
    }

    private static func source(_ name: ArraySlice<UInt8>, of flag: Flag) throws(Failure) -> Source {
        guard !name.isEmpty else { throw .usage("\(flag.spelling) has no file name after its @") }
        return Source(path: try FlagParser.text(name, of: "The path after \(flag.spelling)"))
    }

    private static func escaping(_ bytes: some Sequence<UInt8>) -> String {
        PercentEncoding.encode(bytes, allowing: PercentEncoding.unreserved, spaceAsPlus: true)
    }
}
