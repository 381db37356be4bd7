internal import CFerryImageCodecs
import FerryCore

/// What a file is, by its first bytes. Servers often state the wrong type.
enum ImageFormat: String {
    case jpeg = "JPEG"
    case png = "PNG"
    case webP = "WebP"

    init(of bytes: UnsafeRawBufferPointer) throws {
        if bytes.starts(with: [0xFF, 0xD8, 0xFF]) {
            self = .jpeg
        } else if bytes.first == 0x89, bytes.has("PNG", at: 1) {
            self = .png
        } else if bytes.has("RIFF"), bytes.has("WEBP", at: 8) {
            self = .webP
        } else {
            let found: String = Self.describe(bytes).map { "\($0), " } ?? ""
            throw FerryError(.unsupportedImage, "The data is \(found)not a JPEG, PNG or WebP image")
        }
    }

    func reader(of bytes: UnsafeRawBufferPointer) throws -> any RowReader {
        switch self {
        case .jpeg: try CodecReader(self, of: bytes, open: ferry_jpeg_open)
        case .png: try CodecReader(self, of: bytes, exif: try exifChunk(in: bytes), open: ferry_png_open)
        case .webP: try WebPReader(of: bytes)
        }
    }

    func damaged(_ reason: String) -> FerryError { FerryError(.damagedImage, "The \(rawValue) is damaged: \(reason)") }

    /// Walks a PNG's chunks to the end, since some writers put EXIF after the pixels. So a cut is also found at once.
    private func exifChunk(in bytes: UnsafeRawBufferPointer) throws -> UnsafeRawBufferPointer? {
        var exif: UnsafeRawBufferPointer?
        var offset: Int = 8
        while let length = bytes.number(at: offset, length: 4), offset + 12 + length <= bytes.count {
            if bytes.has("IEND", at: offset + 4) { return exif }
            if exif == nil, bytes.has("eXIf", at: offset + 4) {
                exif = UnsafeRawBufferPointer(rebasing: bytes.dropFirst(offset + 8).prefix(length))
            }
            offset += 12 + length
        }
        throw damaged("it is cut short")
    }

    /// Names what commonly comes in an image's place.
    private static func describe(_ bytes: UnsafeRawBufferPointer) -> String? {
        if bytes.isEmpty { return "empty" }
        if bytes.has("GIF8") { return "a GIF" }
        if bytes.has("BM") { return "a BMP" }
        if bytes.has("II*\0") || bytes.has("MM\0*") { return "a TIFF" }
        if bytes.has("ftyp", at: 4) { return "AVIF, HEIC or a video" }
        // Dropping all but visible ASCII passes over white space, a byte order mark and UTF-16's zeros.
        let visible: [UInt8] = bytes.prefix(1024).filter { (0x21...0x7E).contains($0) }
        let text: String = String(decoding: visible, as: UTF8.self).lowercased()
        if text.hasPrefix("{\"") { return "JSON" }
        guard text.hasPrefix("<") else { return nil }
        if text.contains("<html") || text.hasPrefix("<!doctypehtml") { return "an HTML page" }
        return text.contains("<svg") ? "an SVG" : "HTML or XML"
    }
}
