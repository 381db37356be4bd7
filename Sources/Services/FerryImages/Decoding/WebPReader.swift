internal import CFerryWebP
import FerryCore
import Foundation

/// Reads a WebP, or the first frame of an animated one.
final class WebPReader: RowReader {
    let size: FerryImage.Size
    let orientation: Orientation
    let colorSpace: ColorSpace

    private let frame: WebPIterator
    private var pixels: Scratch<UInt8>?
    private var rowBytes: Int = 0
    private var offset: Int = 0

    init(of bytes: UnsafeRawBufferPointer) throws {
        var data = WebPData(bytes: bytes.start, size: bytes.count)
        var state: WebPDemuxState = WEBP_DEMUX_PARSE_ERROR
        // A truncated file is accepted if the missing part follows the first frame and is not needed to show it.
        guard let file = WebPDemuxPartial(&data, &state) else {
            throw ImageFormat.webP.damaged("it is cut short or malformed")
        }
        // What the iterators point to lies in `bytes`, and outlives this.
        defer { WebPDemuxDelete(file) }
        func chunk(_ type: String) -> UnsafeRawBufferPointer {
            var iterator = WebPChunkIterator()
            WebPDemuxGetChunk(file, type, 1, &iterator)
            return UnsafeRawBufferPointer(start: iterator.chunk.bytes, count: iterator.chunk.size)
        }
        var frame = WebPIterator()
        guard WebPDemuxGetFrame(file, 1, &frame) != 0, frame.complete != 0 else {
            throw ImageFormat.webP.damaged(state == WEBP_DEMUX_DONE ? "it has no picture" : "it is cut short")
        }

        let exif: UnsafeRawBufferPointer = chunk("EXIF")
        if state != WEBP_DEMUX_DONE, exif.isEmpty, WebPDemuxGetI(file, WEBP_FF_FORMAT_FLAGS) & EXIF_FLAG.rawValue != 0 {
            throw ImageFormat.webP.damaged("it is cut short before the EXIF data that gives its orientation")
        }

        self.frame = frame
        size = FerryImage.Size(
            width: Int(WebPDemuxGetI(file, WEBP_FF_CANVAS_WIDTH)),
            height: Int(WebPDemuxGetI(file, WEBP_FF_CANVAS_HEIGHT)))
        orientation = Orientation(exif: exif)
        colorSpace = ColorSpace(profile: chunk("ICCP"), for: .rgb) ?? .sRGB
        // An unfinished download may be filled up with zeros, which decode. A flat part of a whole picture gives at most
        // about a byte of zeros for 150 pixels, but in a lossless file there is no such bound: see `start`.
        let zeros: Int = 256 + Int(frame.width) * Int(frame.height) / 100
        if isLossy, UnsafeRawBufferPointer(start: frame.fragment.bytes, count: frame.fragment.size).ends(inZeros: zeros)
        {
            throw ImageFormat.webP.damaged("its end is filled with zeros")
        }
    }

    func start(atLeast least: FerryImage.Size) throws -> RowLayout {
        let isOpaque: Bool = frame.has_alpha == 0 && frame.width == size.width && frame.height == size.height
        // libwebp's scaler lets the colour of transparent pixels bleed, and on a lossless file is slower than ours.
        let shrinks: Bool = isOpaque && isLossy && least.width * 2 <= size.width && least.height * 2 <= size.height
        let layout = RowLayout(size: shrinks ? least : size, channels: isOpaque ? 3 : 4)
        rowBytes = layout.size.width * layout.channels
        let canvas = try Scratch<UInt8>(count: rowBytes * layout.size.height)
        pixels = canvas

        var decoder = WebPDecoderConfig()
        WebPInitDecoderConfig(&decoder)
        decoder.options.use_scaling = shrinks ? 1 : 0
        decoder.options.scaled_width = Int32(layout.size.width)
        decoder.options.scaled_height = Int32(layout.size.height)
        decoder.output.colorspace = isOpaque ? MODE_RGB : MODE_RGBA
        decoder.output.is_external_memory = 1
        // A frame may cover only part of the canvas. The demuxer has checked that it lies inside.
        let corner: Int = Int(frame.y_offset) * rowBytes + Int(frame.x_offset) * layout.channels
        decoder.output.u.RGBA = WebPRGBABuffer(
            rgba: canvas.start + corner, stride: Int32(rowBytes), size: rowBytes * layout.size.height - corner)
        defer { WebPFreeDecBuffer(&decoder.output) }

        // An encoder writes only the bytes that the picture needs. If it decodes without the last of them, they were
        // padding. Only in a picture that does not compress at all can zeros fill exactly what it needs. The chunk's
        // header is left out, as libwebp would hold the data to the size in it.
        let data = UnsafeRawBufferPointer(start: frame.fragment.bytes, count: frame.fragment.size).skipping(8)
        if !isLossy, data.ends(inZeros: 256),
            WebPDecode(data.start, data.count - 16, &decoder) == VP8_STATUS_OK
        {
            throw ImageFormat.webP.damaged("its end is filled with zeros")
        }

        errno = 0
        switch WebPDecode(frame.fragment.bytes, frame.fragment.size, &decoder) {
        case VP8_STATUS_OK: return layout
        // Newer versions of libwebp give this status for a damaged alpha plane too, but only a failed malloc sets errno.
        case VP8_STATUS_OUT_OF_MEMORY where errno == ENOMEM: throw FerryError.noMemoryForImage
        default: throw ImageFormat.webP.damaged("its pixels cannot be decoded")
        }
    }

    func nextRow() -> UnsafePointer<UInt8> {
        guard let pixels else { preconditionFailure("The reader has not started") }
        defer { offset += rowBytes }
        return UnsafePointer(pixels.start + offset)
    }

    func finish() {}

    private var isLossy: Bool {
        var features = WebPBitstreamFeatures()
        WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features)
        return features.format == 1
    }
}
