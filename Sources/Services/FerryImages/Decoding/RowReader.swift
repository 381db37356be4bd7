/// Decodes one file row by row. Creating a reader parses only the header; the file's bytes must outlive it.
protocol RowReader: AnyObject {
    /// The size that the file states, before its orientation is applied.
    var size: FerryImage.Size { get }

    /// The size that must be decoded, which is larger than `size` if the file asks to be cropped.
    var codedSize: FerryImage.Size { get }

    var orientation: Orientation { get }

    var colorSpace: ColorSpace { get }

    /// Starts decoding. A codec that can shrink as it decodes does so, but not below `least`.
    func start(atLeast least: FerryImage.Size) throws -> RowLayout

    /// The next row from the top, valid until the next call.
    func nextRow() throws -> UnsafePointer<UInt8>

    /// Checks what follows the last row.
    func finish() throws
}

extension RowReader {
    var codedSize: FerryImage.Size { size }
}

/// The rows that a reader gives.
struct RowLayout {
    let size: FerryImage.Size

    /// 1 for grey, 3 for RGB and 4 for RGBA.
    let channels: Int

    /// How much of the rows the picture covers. A shrunk JPEG's last column and row may be only partly in it.
    let extent: (width: Double, height: Double)

    init(size: FerryImage.Size, channels: Int, extent: (width: Double, height: Double)? = nil) {
        self.size = size
        self.channels = channels
        self.extent = extent ?? (Double(size.width), Double(size.height))
    }
}
