#if FERRY_GIF
    internal import CFerryGIF
    internal import CFerryImageCodecs
    import FerryCore

    /// Reads a GIF's first frame. The rest of the canvas is transparent, as it is in browsers.
    final class GIFReader: RowReader {
        /// The bytes that giflib has yet to read.
        private final class Input {
            private(set) var isExhausted: Bool = false
            /// The last byte that giflib read on its own, as it does a block's length.
            private(set) var lastSingleByte: UInt8?
            private var rest: UnsafeRawBufferPointer

            init(_ bytes: UnsafeRawBufferPointer) { rest = bytes }

            func read(into output: UnsafeMutableRawBufferPointer) -> Int {
                guard output.count <= rest.count else {
                    // giflib expects an empty block after the last pixel, and rejects one before it. Supplying a
                    // missing one therefore lets only a complete frame load. After a length of 1, the requested byte is
                    // data, not a length.
                    let wantsLength: Bool = output.count == 1 && lastSingleByte != 1 && !isExhausted
                    isExhausted = true
                    if wantsLength { output[0] = 0 }
                    return wantsLength ? 1 : 0
                }
                output.copyMemory(from: rest.part(at: 0, length: output.count))
                lastSingleByte = output.count == 1 ? output[0] : nil
                rest = rest.part(at: output.count)
                return output.count
            }
        }

        let orientation: Orientation = .upright
        let colorSpace: ColorSpace = .sRGB
        private(set) var size = FerryImage.Size(width: 0, height: 0)

        private let input: Input
        private let file: UnsafeMutablePointer<GifFileType>
        /// 256 RGBA colours. An index beyond the file's table is black.
        private var palette: [UInt8] = Array(repeatElement([0, 0, 0, 255], count: 256).joined())
        private var channels: Int = 3
        /// The indices of one row of the frame, or of all of an interlaced one, and the canvas's row of colours.
        private var buffers: (indices: Scratch<UInt8>, colours: Scratch<UInt8>)?
        private var nextY: Int = 0

        private var frame: GifImageDesc { file.pointee.Image }

        init(of bytes: UnsafeRawBufferPointer) throws {
            let input = Input(bytes)
            let read: InputFunc = { file, output, count in
                guard let context = file?.pointee.UserData else { return 0 }
                let input: Input = Unmanaged.fromOpaque(context).takeUnretainedValue()
                return Int32(input.read(into: UnsafeMutableRawBufferPointer(start: output, count: Int(count))))
            }
            var code: Int32 = 0
            guard let file = DGifOpen(Unmanaged.passUnretained(input).toOpaque(), read, &code) else {
                throw Self.failure(code, isCutShort: input.isExhausted)
            }
            self.input = input
            self.file = file

            let transparentIndex: Int? = try skipToFirstFrame()
            try check(DGifGetImageHeader(file))
            if input.isExhausted { throw ImageFormat.gif.damaged("it is cut short") }
            guard frame.Width > 0, frame.Height > 0 else { throw ImageFormat.gif.damaged("its first frame is empty") }
            // Browsers enlarge a canvas that is too small for the first frame.
            size.width = Int(max(file.pointee.SWidth, frame.Left + frame.Width))
            size.height = Int(max(file.pointee.SHeight, frame.Top + frame.Height))
            try loadPalette(transparentIndex: transparentIndex)
            if transparentIndex != nil || frame.Width < size.width || frame.Height < size.height { channels = 4 }
        }

        deinit { DGifCloseFile(file, nil) }

        func start(atLeast least: FerryImage.Size) throws -> RowLayout {
            let width = Int(frame.Width)
            let height = Int(frame.Height)
            let indices = try Scratch<UInt8>(count: frame.Interlace ? width * height : width)
            buffers = (indices, try Scratch(count: size.width * 4))
            for (first, step) in frame.Interlace ? [(0, 8), (4, 8), (2, 4), (1, 2)] : [] {
                for y in stride(from: first, to: height, by: step) {
                    try Task.checkCancellation()
                    try check(DGifGetLine(file, indices.start + y * width, frame.Width))
                }
            }
            return RowLayout(size: size, channels: channels)
        }

        func nextRow() throws -> UnsafePointer<UInt8> {
            guard let (indices, colours) = buffers else { preconditionFailure("The reader has not started") }
            let y: Int = nextY - Int(frame.Top)
            nextY += 1
            if y == frame.Height { colours.start.update(repeating: 0, count: size.width * 4) }
            if y >= 0, y < frame.Height {
                if !frame.Interlace { try check(DGifGetLine(file, indices.start, frame.Width)) }
                let row: UnsafeMutablePointer<UInt8> = indices.start + (frame.Interlace ? y * Int(frame.Width) : 0)
                ferry_expand_row(colours.start + Int(frame.Left) * channels, row, Int(frame.Width), palette, channels)
            }
            return UnsafePointer(colours.start)
        }

        func finish() {}

        /// Returns the frame's transparent index, if it has one.
        private func skipToFirstFrame() throws -> Int? {
            var transparentIndex: Int?
            while true {
                var kind: GifRecordType = UNDEFINED_RECORD_TYPE
                let status: Int32 = DGifGetRecordType(file, &kind)
                // Some writers leave stray bytes between blocks.
                if status == GIF_ERROR, !input.isExhausted { continue }
                try check(status)
                if kind == IMAGE_DESC_RECORD_TYPE { return transparentIndex }
                guard kind == EXTENSION_RECORD_TYPE else { throw ImageFormat.gif.damaged("it has no picture") }

                var code: Int32 = 0
                var block: UnsafeMutablePointer<GifByteType>?
                try check(DGifGetExtension(file, &code, &block))
                // The block holds its length, flags, a delay of two bytes and the index.
                if code == GRAPHICS_EXT_FUNC_CODE, let block, block[0] >= 4 {
                    transparentIndex = block[1] & 1 == 0 ? nil : Int(block[4])
                }
                while block != nil { try check(DGifGetExtensionNext(file, &block)) }
            }
        }

        private func loadPalette(transparentIndex: Int?) throws {
            guard let table = (frame.ColorMap ?? file.pointee.SColorMap)?.pointee else {
                // The smallest tracking pixels have no colour table, and are shown as transparent.
                guard transparentIndex != nil, frame.Width == 1, frame.Height == 1 else {
                    throw ImageFormat.gif.damaged("it has no colour table")
                }
                palette = Array(repeating: 0, count: palette.count)
                return
            }
            for index in 0..<min(Int(table.ColorCount), 256) {
                palette[index * 4] = table.Colors[index].Red
                palette[index * 4 + 1] = table.Colors[index].Green
                palette[index * 4 + 2] = table.Colors[index].Blue
            }
            if let transparentIndex { palette[transparentIndex * 4 + 3] = 0 }
        }

        private func check(_ status: Int32) throws {
            if status == GIF_ERROR { throw Self.failure(file.pointee.Error, isCutShort: input.isExhausted) }
        }

        private static func failure(_ code: Int32, isCutShort: Bool) -> FerryError {
            if isCutShort { return ImageFormat.gif.damaged("it is cut short") }
            // Reading from memory fails only at its end. giflib gives the same code for this.
            if code == D_GIF_ERR_READ_FAILED { return ImageFormat.gif.damaged("its LZW code size is over 8 bits") }
            if code == D_GIF_ERR_NOT_ENOUGH_MEM { return .noMemoryForImage }
            return ImageFormat.gif.damaged(GifErrorString(code).map { String(cString: $0) } ?? "it is malformed")
        }
    }
#endif
