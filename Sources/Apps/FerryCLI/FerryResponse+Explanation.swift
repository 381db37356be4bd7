import Ferry
import FoundationEssentials
import Synchronization

extension FerryResponse<Data> {
    /// The start of the body of a 4xx or 5xx, as lines to show below the error. There are none for binary content.
    var explanation: [String] {
        guard status.code >= 400, !body.isEmpty else { return [] }
        // A body that was cut inside a character, or has the wrong label, is still worth showing.
        let whole: String = (try? text()) ?? String(decoding: body, as: UTF8.self)
        let start: Substring.UnicodeScalarView = whole[...].unicodeScalars.prefix(ExplanationLimit.characters)
        let oddCount: Int = start.count {
            $0 == "\u{FFFD}" || ($0 < " " && !$0.properties.isWhitespace && $0 != "\u{1B}")
        }
        guard !start.contains("\0"), oddCount <= max(2, start.count / 5) else { return [] }

        let lines: [Substring] = Substring(start).split(whereSeparator: \.isNewline).filter {
            !$0.allSatisfy(\.isWhitespace)
        }
        let isCut: Bool = start.endIndex < whole.endIndex || lines.count > ExplanationLimit.lines
        return lines.prefix(ExplanationLimit.lines).map(String.init) + (isCut ? ["[...]"] : [])
    }
}

extension FerryResponse<FerryBody> {
    /// The response with as much of its body as an explanation needs. If the body stalls or fails, keeps what arrived.
    func withExplanation() async -> FerryResponse<Data> {
        let start = Collected()
        try? await AttemptTimeout(limit: ExplanationLimit.time).run { [body] in
            for try await chunk in body {
                let count: Int = start.data.withLock { data in
                    data += chunk.prefix(ExplanationLimit.bytes - data.count)
                    return data.count
                }
                if count == ExplanationLimit.bytes { break }
            }
        }
        return replacingBody(with: start.data.withLock { $0 })
    }
}

private enum ExplanationLimit {
    static let characters: Int = 2000
    static let lines: Int = 40
    static let bytes: Int = 64 << 10
    static let time: Duration = .seconds(2)
}

private final class Collected: Sendable {
    let data = Mutex(Data())
}
