internal import CFerryImageCodecs
import FerryCore

/// Reads a JPEG or PNG through the C functions that keep those libraries' `longjmp` away from Swift.
final class CodecReader: RowReader {
    let size: FerryImage.Size
    let orientation: Orientation
    let colorSpace: ColorSpace
    /// Whether its rows are CMYK, which a ``CMYKReader`` must convert.
    let isCMYK: Bool

    private let format: ImageFormat
    private let reader: UnsafeMutablePointer<FerryReader>

    convenience init(jpeg bytes: UnsafeRawBufferPointer) throws {
        guard let start = bytes.start, let reader = ferry_jpeg_open(start, bytes.count) else {
            throw FerryError.noMemoryForImage
        }
        let header: FerryReader = reader.pointee
        let model: ColorSpace.Model = header.channels == 1 ? .grey : header.channels == 4 ? .cmyk : .rgb
        let profile = UnsafeRawBufferPointer(start: header.profile, count: header.profile_length)
        let exif = UnsafeRawBufferPointer(start: header.exif, count: header.exif_length)
        try self.init(
            .jpeg, owning: reader, orientation: Orientation(exif: exif),
            colorSpace: ColorSpace(profile: profile, for: model) ?? .sRGB, isCMYK: model == .cmyk)
    }

    convenience init(png bytes: UnsafeRawBufferPointer) throws {
        let metadata = try PNGMetadata(of: bytes)
        let colorSpace: ColorSpace = try metadata.colorSpace()
        guard let start = bytes.start, let reader = ferry_png_open(start, bytes.count) else {
            throw FerryError.noMemoryForImage
        }
        try self.init(.png, owning: reader, orientation: metadata.orientation, colorSpace: colorSpace, isCMYK: false)
    }

    private init(
        _ format: ImageFormat, owning reader: UnsafeMutablePointer<FerryReader>, orientation: Orientation,
        colorSpace: ColorSpace, isCMYK: Bool
    ) throws {
        self.format = format
        self.reader = reader
        self.orientation = orientation
        self.colorSpace = colorSpace
        self.isCMYK = isCMYK
        size = FerryImage.Size(width: reader.pointee.width, height: reader.pointee.height)
        if reader.pointee.fault != .none { throw failure }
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
