#if FERRY_AVIF
    internal import CFerryAVIF
    import FerryCore

    /// Reads an AVIF, or the first frame of an animated one.
    ///
    /// AV1 is decoded whole, as YUV. That is converted to RGB a band of rows at a time, to spare a second whole copy.
    final class AVIFReader: RowReader {
        private static let bandHeight: Int = 128
        /// Chroma is interpolated between rows, so a band is converted with this many more above and below it.
        private static let bandMargin: Int = 2
        /// Enough for a grid of 512-pixel tiles with alpha at the pixel limit. Each tile can cost a decoder of its own.
        private static let maximumItems: Int = 2048

        private(set) var size = FerryImage.Size(width: 0, height: 0)
        private(set) var codedSize = FerryImage.Size(width: 0, height: 0)
        private(set) var orientation: Orientation = .upright
        private(set) var colorSpace: ColorSpace = .sRGB

        private let decoder: UnsafeMutablePointer<avifDecoder>
        private var crop = avifCropRect()
        private var channels: Int = 3
        private var band: Scratch<UInt8>?
        /// The rows of the coded picture that `band` has ready, and the row that it starts with.
        private var readyRows: Range<Int> = 0..<0
        private var bandTop: Int = 0
        private var nextY: Int = 0

        private var image: UnsafeMutablePointer<avifImage> { decoder.pointee.image }
        private var rowBytes: Int { codedSize.width * channels }

        init(of bytes: UnsafeRawBufferPointer, maximumPixels: Int) throws {
            guard let decoder = avifDecoderCreate() else { throw FerryError.noMemoryForImage }
            self.decoder = decoder
            // The strict checks refuse the files of older encoders for missing boxes that the pixels do not need.
            decoder.pointee.strictFlags = 0
            // Only the irot and imir boxes set an AVIF's orientation; its EXIF data is ignored.
            decoder.pointee.ignoreExif = AVIF_TRUE
            decoder.pointee.ignoreXMP = AVIF_TRUE
            try check(avifDecoderSetIOMemory(decoder, bytes.start, bytes.count))
            try check(avifDecoderParse(decoder))
            try limitFrames(of: bytes, to: maximumPixels)
            try checkEnd(of: bytes)

            codedSize = FerryImage.Size(width: Int(image.pointee.width), height: Int(image.pointee.height))
            guard codedSize.area > 0 else { throw ImageFormat.avif.damaged("it has no picture") }
            crop = cleanAperture ?? avifCropRect(x: 0, y: 0, width: image.pointee.width, height: image.pointee.height)
            size = FerryImage.Size(width: Int(crop.width), height: Int(crop.height))
            orientation = statedOrientation
            colorSpace = statedColorSpace
        }

        deinit { avifDecoderDestroy(decoder) }

        func start(atLeast least: FerryImage.Size) throws -> RowLayout {
            try check(avifDecoderNextImage(decoder))
            guard image.pointee.width == codedSize.width, image.pointee.height == codedSize.height else {
                throw ImageFormat.avif.damaged("its pixel data does not match its declared size")
            }
            channels = image.pointee.alphaPlane == nil ? 3 : 4
            band = try Scratch(count: rowBytes * (Self.bandHeight + 2 * Self.bandMargin))
            nextY = Int(crop.y)
            return RowLayout(size: size, channels: channels)
        }

        func nextRow() throws -> UnsafePointer<UInt8> {
            guard let band else { preconditionFailure("The reader has not started") }
            if !readyRows.contains(nextY) { try convertBand(into: band) }
            defer { nextY += 1 }
            return UnsafePointer(band.start + (nextY - bandTop) * rowBytes + Int(crop.x) * channels)
        }

        func finish() {}

        private func convertBand(into band: Scratch<UInt8>) throws {
            let first: Int = nextY - nextY % Self.bandHeight
            readyRows = first..<first + Self.bandHeight
            bandTop = max(0, first - Self.bandMargin)
            let height: Int = min(codedSize.height, readyRows.upperBound + Self.bandMargin) - bandTop
            var area = avifCropRect(x: 0, y: UInt32(bandTop), width: image.pointee.width, height: UInt32(height))
            guard let view = avifImageCreateEmpty() else { throw FerryError.noMemoryForImage }
            defer { avifImageDestroy(view) }
            try check(avifImageSetViewRect(view, image, &area))

            var rgb = avifRGBImage()
            avifRGBImageSetDefaults(&rgb, view)
            rgb.depth = 8
            rgb.format = channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB
            rgb.pixels = band.start
            rgb.rowBytes = UInt32(rowBytes)
            try check(avifImageYUVToRGB(view, &rgb))
        }

        /// An unfinished download may be padded with zeros, which AV1 would decode. Valid AV1 data ends with a set bit.
        private func checkEnd(of bytes: UnsafeRawBufferPointer) throws {
            var extent = avifExtent()
            guard avifDecoderNthImageMaxExtent(decoder, 0, &extent) == AVIF_RESULT_OK,
                bytes.part(at: Int(clamping: extent.offset), length: extent.size).ends(inZeros: 32)
            else { return }
            throw ImageFormat.avif.damaged("its end is filled with zeros")
        }

        /// An AV1 frame can be larger than its container says, and libavif limits a grid's tiles only one by one.
        /// So the file's AV1 items share the limit, with room for alpha, previews and the overhang of tiles.
        private func limitFrames(of bytes: UnsafeRawBufferPointer, to maximumPixels: Int) throws {
            let items: Int = bytes.occurrences(of: "av01", upTo: Self.maximumItems + 1)
            guard items <= Self.maximumItems else {
                throw FerryError(
                    .imageTooLarge, "The AVIF is over a limit: it has more than \(Self.maximumItems) tiles")
            }
            let limit: Int = min(max(maximumPixels, 1), ferry_avif_maximum_pixels)
            decoder.pointee.imageSizeLimit = UInt32(max(1, limit * 8 / max(items, 8)))
        }

        // MARK: Properties

        private func has(_ transform: avifTransformFlag) -> Bool {
            image.pointee.transformFlags & transform.rawValue != 0
        }

        /// Nil if there is none. One that is not valid is ignored, as it is in browsers.
        private var cleanAperture: avifCropRect? {
            guard has(AVIF_TRANSFORM_CLAP) else { return nil }
            var area = avifCropRect()
            var box: avifCleanApertureBox = image.pointee.clap
            var diagnostics = avifDiagnostics()
            // Cropping follows the conversion to RGB, so it need not line up with subsampled chroma.
            let isValid: avifBool = avifCropRectConvertCleanApertureBox(
                &area, &box, image.pointee.width, image.pointee.height, AVIF_PIXEL_FORMAT_YUV444, &diagnostics)
            return isValid == AVIF_TRUE ? area : nil
        }

        private var statedOrientation: Orientation {
            // EXIF's values for 0 to 3 quarter turns anticlockwise: alone, then flipped vertically, then horizontally.
            let values: [[Int]] = [[1, 8, 3, 6], [4, 5, 2, 7], [2, 7, 4, 5]]
            let mirror: Int = has(AVIF_TRANSFORM_IMIR) ? 1 + Int(ferry_avif_mirror_axis(image) & 1) : 0
            return Orientation(value: values[mirror][has(AVIF_TRANSFORM_IROT) ? Int(image.pointee.irot.angle & 3) : 0])
        }

        private var statedColorSpace: ColorSpace {
            let profile = UnsafeRawBufferPointer(start: image.pointee.icc.data, count: image.pointee.icc.size)
            return ColorSpace(profile: profile, for: image.pointee.yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? .grey : .rgb)
                ?? ColorSpace(
                    Primaries(code: Int(image.pointee.colorPrimaries)) ?? .sRGB,
                    TransferCurve(code: Int(image.pointee.transferCharacteristics)) ?? .sRGB)
        }

        // MARK: Errors

        private func check(_ result: avifResult) throws {
            guard result != AVIF_RESULT_OK else { return }
            let detail: String = withUnsafeBytes(of: decoder.pointee.diag.error) {
                String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self).printable
            }
            let reason: String = String(cString: avifResultToString(result)) + (detail.isEmpty ? "" : " (\(detail))")
            switch result {
            case AVIF_RESULT_OUT_OF_MEMORY: throw FerryError.noMemoryForImage
            case AVIF_RESULT_TRUNCATED_DATA,
                _ where detail.contains("truncated"):
                throw ImageFormat.avif.damaged("it is cut short")
            case AVIF_RESULT_NO_CODEC_AVAILABLE, AVIF_RESULT_NOT_IMPLEMENTED, AVIF_RESULT_REFORMAT_FAILED,
                AVIF_RESULT_UNSUPPORTED_DEPTH:
                throw FerryError(.unsupportedImage, "This kind of AVIF cannot be read: \(reason)")
            // libavif has no code for its own limit on the size.
            case _ where detail.contains("dimensions are too large"):
                throw FerryError(.imageTooLarge, "The AVIF is over a limit: \(detail)")
            default: throw ImageFormat.avif.damaged(reason)
            }
        }
    }
#endif
