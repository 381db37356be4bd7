import FerryCore
import FerryPlatform

/// The urlencoded serializer of the WHATWG URL standard.
enum FormEncoding {
    private static let allowed = ByteSet(alphanumericsAnd: "*-._")

    static func text(of fields: [(String, String)]) -> String {
        fields.map { "\(escaping($0))=\(escaping($1))" }.joined(separator: "&")
    }

    private static func escaping(_ text: String) -> String {
        PercentEncoding.encode(text.utf8, allowing: allowed, spaceAsPlus: true)
    }
}
