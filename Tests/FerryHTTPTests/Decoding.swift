import FerryCore
import FerryHTTP

/// All that a decoder made of some input, which then ended.
struct Decoding: Equatable {
    var heads: [HTTP1Head] = []
    var body: [UInt8] = []
    /// Nil unless the message ended by itself.
    var trailers: FerryHeaders?
    /// What followed the message.
    var rest: [UInt8] = []
    var code: FerryError.Code?
    var message: String?

    var text: String { String(decoding: body, as: UTF8.self) }

    init(_ text: String, as role: HTTP1Decoder.Role, limit: Int = 1 << 16, isVouchedFor: Bool = true) {
        self.init(pieces: [Array(text.utf8)], as: role, limit: limit, isVouchedFor: isVouchedFor)
    }

    init(pieces: [[UInt8]], as role: HTTP1Decoder.Role, limit: Int = 1 << 16, isVouchedFor: Bool = true) {
        var decoder = HTTP1Decoder(role: role, maximumHeaderBytes: limit)
        do {
            for piece in pieces {
                try piece.withUnsafeBytes { bytes in
                    var input = bytes
                    while let event = try decoder.next(from: &input) {
                        switch event {
                        case .head(let head): heads.append(head)
                        case .body(let part): body += part
                        case .end(let fields): trailers = fields
                        }
                    }
                    rest += input
                }
            }
            try decoder.finish(isVouchedFor: isVouchedFor)
        } catch {
            (code, message) = ((error as? FerryError)?.code ?? .init(rawValue: "other"), "\(error)")
        }
    }
}
