import FerryCore
import FerryPlatform

/// Loads `data:` URLs, by the data URL processor of WHATWG Fetch.
///
/// `URL(string:)` changes the text first. It turns a space into `%20`, so `%20` in a media type is read as a space. It
/// also escapes existing escapes again if the text has a raw space or control character.
struct DataTransport: FerryTransport {
    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        let url: [UInt8] = Array(request.url.absoluteString.utf8)
        let text: ArraySlice<UInt8> = url.dropFirst("data:".utf8.count).prefix { $0 != UInt8(ascii: "#") }
        guard let comma = text.firstIndex(of: UInt8(ascii: ",")) else {
            throw FerryError(.invalidURL, "The data URL has no comma before its content")
        }
        var label: ArraySlice<UInt8> = Self.restoringSpacesAndQuotes(in: text[..<comma])[...].trimmingSpaces
        var content = Data(PercentEncoding.decode(text[(comma + 1)...]))
        if let semicolon = label.lastIndex(of: UInt8(ascii: ";")),
            label[(semicolon + 1)...].trimmingSpaces.map(\.lowercased).elementsEqual("base64".utf8)
        {
            label = label[..<semicolon]
            content = try Self.decodeBase64(content)
        }
        if label.first == UInt8(ascii: ";") { label = ArraySlice("text/plain".utf8) + label }
        let type: String = MediaTypeText.normalized(label) ?? "text/plain;charset=US-ASCII"
        return FerryResponse(
            status: 200, headers: ["Content-Type": type, "Content-Length": String(content.count)],
            body: request.method == .head ? .empty : .data(content), request: request)
    }

    /// `URL` escapes both, where a browser's URL keeps them as they were written.
    private static func restoringSpacesAndQuotes(in label: ArraySlice<UInt8>) -> [UInt8] {
        var restored: [UInt8] = []
        for byte in label {
            restored.append(byte)
            if restored.suffix(3).elementsEqual("%20".utf8) || restored.suffix(3).elementsEqual("%22".utf8) {
                restored.removeLast(3)
                restored.append(UInt8(ascii: byte == UInt8(ascii: "0") ? " " : "\""))
            }
        }
        return restored
    }

    /// The forgiving decoding of WHATWG Infra: white space is skipped, and padding is optional.
    private static func decodeBase64(_ text: Data) throws(FerryError) -> Data {
        let padding = UInt8(ascii: "=")
        var digits: [UInt8] = text.filter { !($0.isSpaceOrTab || $0 == 0x0A || $0 == 0x0C || $0 == 0x0D) }
        if digits.count % 4 == 0 {
            for _ in 0..<2 where digits.last == padding { digits.removeLast() }
        }
        guard digits.count % 4 != 1, !digits.contains(padding),
            let data = Data(base64Encoded: Data(digits + repeatElement(padding, count: -digits.count & 3)))
        else { throw FerryError(.invalidURL, "The data URL's content is not valid base64") }
        return data
    }
}
