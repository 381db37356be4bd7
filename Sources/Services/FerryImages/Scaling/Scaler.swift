internal import CFerryImageCodecs

/// Shrinks a picture as its rows arrive, holding only the few scaled rows that are still being summed.
///
/// Rows are summed first and narrowed afterwards: summing is one flat loop that vectorises, and leaves few to narrow.
final class Scaler {
    /// A source row contributes to four scaled rows, or sometimes five because of rounding.
    private static let openRows: Int = 5

    private let layout: RowLayout
    private let horizontal: BicubicFilter
    private let vertical: BicubicFilter
    private let rowLength: Int
    private let widened: Scratch<Float>
    private let ring: Scratch<Float>
    private let narrowed: Scratch<UInt8>
    private var finishedRows: Int = 0

    init(from layout: RowLayout, to size: FerryImage.Size) throws {
        self.layout = layout
        horizontal = BicubicFilter(source: layout.size.width, extent: layout.extent.width, target: size.width)
        vertical = BicubicFilter(source: layout.size.height, extent: layout.extent.height, target: size.height)
        rowLength = layout.size.width * layout.channels
        widened = try Scratch(count: rowLength)
        ring = try Scratch(count: rowLength * Self.openRows + 3)
        narrowed = try Scratch(count: size.width * layout.channels)
    }

    /// Takes the source's row `y`, and gives `emit` each scaled row that it completes.
    func add(_ row: UnsafePointer<UInt8>, at y: Int, emit: (UnsafePointer<UInt8>, Int) -> Void) {
        ferry_widen_row(widened.start, row, layout.size.width, layout.channels)
        for index in finishedRows..<vertical.windows.count {
            let window: FerryWindow = vertical.windows[index]
            guard window.first <= y else { return }
            let sums: UnsafeMutablePointer<Float> = ring.start + index % Self.openRows * rowLength
            ferry_add_row(sums, widened.start, rowLength, vertical.weights[window.weight_offset + y - window.first])
            guard y + 1 == window.first + window.count else { continue }

            ferry_narrow_row(
                narrowed.start, sums, horizontal.windows, horizontal.weights, horizontal.windows.count, layout.channels)
            emit(narrowed.start, index)
            sums.update(repeating: 0, count: rowLength)
            finishedRows += 1
        }
    }
}
