/// How a stored picture is turned and mirrored to stand upright: EXIF's eight orientations.
struct Orientation {
    /// Where stored pixels go, as indices of the upright picture's pixels.
    struct Steps {
        /// The place of the first pixel of the first row.
        let origin: Int
        /// From one pixel of a stored row to the next.
        let across: Int
        /// From one stored row to the next.
        let down: Int
    }

    static let upright = Orientation(value: 1)

    private static let tag: Int = 0x0112

    private let value: Int

    init(value: Int) { self.value = value }

    /// Damaged or missing EXIF data leaves the picture as it is stored, as it does in browsers.
    init(exif: UnsafeRawBufferPointer) {
        // JPEG's prefix is often carried over into PNG and WebP.
        let tiff = UnsafeRawBufferPointer(rebasing: exif.dropFirst(exif.has("Exif") ? 6 : 0))
        value = Self.value(in: tiff) ?? 1
    }

    private static func value(in tiff: UnsafeRawBufferPointer) -> Int? {
        let isBigEndian: Bool = tiff.has("MM")
        func number(_ offset: Int, _ length: Int) -> Int? {
            tiff.number(at: offset, length: length, isBigEndian: isBigEndian)
        }
        guard number(2, 2) == 42, let directory = number(4, 4), let count = number(directory, 2),
            let entry = stride(from: directory + 2, to: directory + 2 + count * 12, by: 12)
                .first(where: { number($0, 2) == tag })
        else { return nil }
        // The standard says SHORT, but some writers use type 4, LONG.
        return number(entry + 8, number(entry + 2, 2) == 4 ? 4 : 2)
    }

    private var swapsSides: Bool { (5...8).contains(value) }

    /// The upright size of a stored one, or the other way round.
    func turn(_ size: FerryImage.Size) -> FerryImage.Size {
        swapsSides ? FerryImage.Size(width: size.height, height: size.width) : size
    }

    func steps(for stored: FerryImage.Size) -> Steps {
        let upright: FerryImage.Size = turn(stored)
        let (runsLeft, runsUp): (Bool, Bool) = ([2, 3, 6, 7].contains(value), [3, 4, 7, 8].contains(value))
        let (x, y): (Int, Int) = (runsLeft ? -1 : 1, runsUp ? -upright.width : upright.width)
        let origin: Int = (runsLeft ? upright.width - 1 : 0) + (runsUp ? upright.area - upright.width : 0)
        return Steps(origin: origin, across: swapsSides ? y : x, down: swapsSides ? x : y)
    }
}
