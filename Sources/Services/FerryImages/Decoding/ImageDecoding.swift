internal import CFerryImageCodecs
import FerryCore
import FoundationEssentials

/// Reads a file's rows from its codec, scales them, and writes them to the output with the orientation applied.
struct ImageDecoding: Sendable {
    let box: FerryImage.Size?
    let maximumPixels: Int

    /// Blocks for as long as it takes, or until the task is cancelled.
    func image(from data: Data) throws -> FerryImage {
        if let box, min(box.width, box.height) < 1 {
            throw FerryError(.invalidConfiguration, "An image cannot fit a box of \(box)")
        }
        return try data.withUnsafeBytes {
            try image(from: try ImageFormat(of: $0).reader(of: $0, maximumPixels: maximumPixels))
        }
    }

    private func image(from reader: any RowReader) throws -> FerryImage {
        try checkLimits(reader.codedSize)
        let transform = try ColorTransform(from: reader.colorSpace)
        let orientation: Orientation = reader.orientation
        let target: FerryImage.Size = box.map { reader.size.fitting(orientation.turn($0)) } ?? reader.size
        // The codecs shrink coarsely, so the last halving is left to the filter.
        let layout: RowLayout = try reader.start(atLeast: .init(width: target.width * 2, height: target.height * 2))
        let scaler: Scaler? = layout.size == target ? nil : try Scaler(from: layout, to: target)

        let pixels: Data = try Data(zeroed: target.area * 4) { pixels in
            let steps: Orientation.Steps = orientation.steps(for: target)
            func store(_ row: UnsafePointer<UInt8>, at y: Int) {
                let start: Int = steps.origin + y * steps.down
                ferry_store_row(pixels + start * 4, steps.across * 4, row, target.width, layout.channels)
            }
            for y in 0..<layout.size.height {
                try Task.checkCancellation()
                let row: UnsafePointer<UInt8> = try reader.nextRow()
                if let scaler { scaler.add(row, at: y, emit: store) } else { store(row, at: y) }
            }
            try reader.finish()
            // Colours are converted last, so a thumbnail pays only for its own pixels.
            guard let transform else { return }
            for y in 0..<target.height {
                try Task.checkCancellation()
                transform.convert(pixels + y * target.width * 4, width: target.width)
            }
        }
        return try FerryImage(size: orientation.turn(target), pixels: pixels)
    }

    private func checkLimits(_ size: FerryImage.Size) throws {
        guard max(size.width, size.height) <= FerryImage.maximumSide else {
            throw FerryError(.imageTooLarge, "The image is \(size), over the limit of \(FerryImage.maximumSide) a side")
        }
        guard size.area <= maximumPixels else {
            throw FerryError(.imageTooLarge, "The image is \(size), over the limit of \(maximumPixels) pixels")
        }
    }
}
