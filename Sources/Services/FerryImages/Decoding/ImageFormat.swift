import FerryCore

/// What a file is, by its first bytes. Servers often state the wrong type.
enum ImageFormat: String {
    case jpeg = "JPEG"
    case png = "PNG"
    case webP = "WebP"
    case gif = "GIF"
    case avif = "AVIF"

    init(of bytes: UnsafeRawBufferPointer) throws {
        if bytes.starts(with: [0xFF, 0xD8, 0xFF]) {
            self = .jpeg
        } else if bytes.first == 0x89, bytes.has("PNG", at: 1) {
            self = .png
        } else if bytes.has("RIFF"), bytes.has("WEBP", at: 8) {
            self = .webP
        } else if bytes.has("GIF8") {
            self = .gif
        } else if Self.hasAVIFBrand(bytes) {
            self = .avif
        } else {
            let found: String = Self.describe(bytes).map { "\($0), " } ?? ""
            throw FerryError(.unsupportedImage, "The data is \(found)not a JPEG, PNG, WebP, GIF or AVIF image")
        }
    }

    func reader(of bytes: UnsafeRawBufferPointer, maximumPixels: Int) throws -> any RowReader {
        switch self {
        case .jpeg:
            let reader = try CodecReader(jpeg: bytes)
            return reader.isCMYK ? try CMYKReader(reader) : reader
        case .png: return try CodecReader(png: bytes)
        case .webP: return try WebPReader(of: bytes)
        case .gif:
            #if FERRY_GIF
                return try GIFReader(of: bytes)
            #else
                throw FerryError.missingTrait("GIF", for: "The image is a GIF")
            #endif
        case .avif:
            #if FERRY_AVIF
                return try AVIFReader(of: bytes, maximumPixels: maximumPixels)
            #else
                throw FerryError.missingTrait("AVIF", for: "The image is an AVIF")
            #endif
        }
    }

    func damaged(_ reason: String) -> FerryError { FerryError(.damagedImage, "The \(rawValue) is damaged: \(reason)") }

    /// HEIC and videos use the same container, and differ in the brands that its first box lists.
    private static func hasAVIFBrand(_ bytes: UnsafeRawBufferPointer) -> Bool {
        guard bytes.has("ftyp", at: 4), let length = bytes.number(at: 0, length: 4) else { return false }
        return stride(from: 8, to: min(length, 256), by: 4).contains {
            bytes.has("avif", at: $0) || bytes.has("avis", at: $0)
        }
    }

    /// Names the kinds of content that are often served instead of an image.
    private static func describe(_ bytes: UnsafeRawBufferPointer) -> String? {
        if bytes.isEmpty { return "empty" }
        if bytes.has("BM") { return "a BMP" }
        if bytes.has("II*\0") || bytes.has("MM\0*") { return "a TIFF" }
        if bytes.has("ftyp", at: 4) { return "HEIC or a video" }
        // Dropping all but visible ASCII skips white space, a byte order mark and UTF-16's zeros.
        let visible: [UInt8] = bytes.prefix(1024).filter { (0x21...0x7E).contains($0) }
        let text: String = String(decoding: visible, as: UTF8.self).lowercased()
        if text.hasPrefix("{\"") { return "JSON" }
        guard text.hasPrefix("<") else { return nil }
        if text.contains("<html") || text.hasPrefix("<!doctypehtml") { return "an HTML page" }
        return text.contains("<svg") ? "an SVG" : "HTML or XML"
    }
}
