internal import CFerryImageCodecs

/// Turns a CMYK JPEG's rows into sRGB as they are read, since the scaler treats a fourth channel as alpha.
///
/// Adobe stores inks inverted, 255 for none, and every other writer has followed.
final class CMYKReader: RowReader {
    let colorSpace: ColorSpace = .sRGB

    private let source: any RowReader
    private let transform: ColorTransform?
    private let row: Scratch<UInt8>
    private var width: Int = 0

    init(_ source: any RowReader) throws {
        self.source = source
        transform = try ColorTransform(from: source.colorSpace)
        row = try Scratch(count: source.size.width * 3)
    }

    var size: FerryImage.Size { source.size }
    var orientation: Orientation { source.orientation }

    func start(atLeast least: FerryImage.Size) throws -> RowLayout {
        let layout: RowLayout = try source.start(atLeast: least)
        width = layout.size.width
        return RowLayout(size: layout.size, channels: 3, extent: layout.extent)
    }

    func nextRow() throws -> UnsafePointer<UInt8> {
        let inks: UnsafePointer<UInt8> = try source.nextRow()
        if let transform {
            transform.convert(cmyk: inks, into: row.start, width: width)
        } else {
            ferry_convert_cmyk_row(row.start, inks, width)
        }
        return UnsafePointer(row.start)
    }

    func finish() throws { try source.finish() }
}
