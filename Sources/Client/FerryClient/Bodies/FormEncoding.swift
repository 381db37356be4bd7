import FerryCore
import FerryPlatform

/// The urlencoded serializer of the WHATWG URL standard.
enum FormEncoding {
    static func text(of fields: [(String, String)]) -> String {
        fields.map { "\(escaping($0))=\(escaping($1))" }.joined(separator: "&")
    }

    private static func escaping(_ text: String) -> String {
        var bytes: [UInt8] = []
        for byte in text.utf8 {
            switch Unicode.Scalar(byte) {
            case "a"..."z", "A"..."Z", "0"..."9", "*", "-", ".", "_": bytes.append(byte)
            case " ": bytes.append(UInt8(ascii: "+"))
            default: bytes.append(contentsOf: URL.percentEncoded(byte).utf8)
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }
}
