internal import CFerryImageCodecs
import FerryCore

/// Reads a JPEG or PNG through the C functions that keep those libraries' `longjmp` away from Swift.
final class CodecReader: RowReader {
    let size: FerryImage.Size
    let orientation: Orientation

    private let format: ImageFormat
    private let reader: UnsafeMutablePointer<FerryReader>

    init(
        _ format: ImageFormat, of bytes: UnsafeRawBufferPointer, exif: UnsafeRawBufferPointer? = nil,
        open: (UnsafePointer<UInt8>, Int) -> UnsafeMutablePointer<FerryReader>?
    ) throws {
        guard let start = bytes.start, let reader = open(start, bytes.count) else { throw FerryError.noMemoryForImage }
        let header: FerryReader = reader.pointee
        (self.format, self.reader) = (format, reader)
        size = FerryImage.Size(width: header.width, height: header.height)
        orientation = Orientation(exif: exif ?? UnsafeRawBufferPointer(start: header.exif, count: header.exif_length))
        if header.fault != .none { throw failure }
    }

    deinit { reader.pointee.close(reader) }

    func start(atLeast least: FerryImage.Size) throws -> RowLayout {
        let room: Int = format == .jpeg ? min(size.width / least.width, size.height / least.height) : 1
        let divisor: Int = [8, 4, 2].first { $0 <= room } ?? 1
        reader.pointee.start(reader, UInt32(divisor))
        let rows: FerryReader = reader.pointee
        if rows.fault != .none { throw failure }
        return RowLayout(
            size: FerryImage.Size(width: rows.width, height: rows.height), channels: rows.channels,
            extent: (Double(size.width) / Double(divisor), Double(size.height) / Double(divisor)))
    }

    func nextRow() throws -> UnsafePointer<UInt8> {
        guard let row = reader.pointee.next_row(reader) else { throw failure }
        return row
    }

    func finish() throws {
        reader.pointee.finish(reader)
        if reader.pointee.fault != .none { throw failure }
    }

    private var failure: FerryError {
        let reason: String = reader.pointee.message.map { String(cString: $0) } ?? ""
        return switch reader.pointee.fault {
        case .noMemory: .noMemoryForImage
        case .overLimit: FerryError(.imageTooLarge, "The \(format.rawValue) is over a limit: \(reason)")
        case .unsupported: FerryError(.unsupportedImage, "This kind of \(format.rawValue) cannot be read: \(reason)")
        case .damaged, .none: format.damaged(reason)
        }
    }
}
