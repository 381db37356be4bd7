import FerryImages
import Foundation

/// A dark page with a grid of opaque thumbnails.
struct Sheet {
    private static let gap: Int = 8

    private let cell: FerryImage.Size
    private let size: FerryImage.Size
    private var pixels: Data

    init(columns: Int, lines: Int, cell: FerryImage.Size) {
        self.cell = cell
        size = FerryImage.Size(
            width: columns * (cell.width + Self.gap) + Self.gap, height: lines * (cell.height + Self.gap) + Self.gap)
        let row = Data(repeatElement([32, 32, 36, 255], count: size.width).joined())
        pixels = (0..<size.height).reduce(into: Data()) { pixels, _ in pixels.append(row) }
    }

    /// Draws an image in the middle of its cell.
    mutating func draw(_ image: FerryImage, column: Int, line: Int) {
        let left: Int = Self.gap + column * (cell.width + Self.gap) + (cell.width - image.size.width) / 2
        let top: Int = Self.gap + line * (cell.height + Self.gap) + (cell.height - image.size.height) / 2
        let rowBytes: Int = image.size.width * 4
        for y in 0..<image.size.height {
            let start: Int = ((top + y) * size.width + left) * 4
            pixels.replaceSubrange(start..<start + rowBytes, with: image.pixels[y * rowBytes..<(y + 1) * rowBytes])
        }
    }

    func image() throws -> FerryImage { try FerryImage(size: size, pixels: pixels) }
}
