internal import CFerryImageCodecs
import FerryCore
import FoundationEssentials
import Glibc

extension FerryImage {
    private static let maximumJPEGSide: Int = 65_500

    /// Encodes the image without loss, on another thread. An opaque one is written without an alpha channel.
    public func pngData() async throws -> Data {
        try await encode { file, pixels in
            let hasAlpha: Bool = stride(from: 3, to: size.area * 4, by: 4).contains { pixels[$0] != 255 }
            return ferry_png_write(file, pixels, size.width, size.height, hasAlpha)
        }
    }

    /// Encodes the image on another thread. JPEG has no alpha, so the image is composited over white.
    ///
    /// - Parameter quality: From 1 to 100.
    /// - Throws: `invalidConfiguration` for another quality, and `imageTooLarge` if a side exceeds 65,500 pixels.
    public func jpegData(quality: Int = 85) async throws -> Data {
        guard (1...100).contains(quality) else {
            throw FerryError(.invalidConfiguration, "A JPEG's quality must be from 1 to 100, not \(quality)")
        }
        guard max(size.width, size.height) <= Self.maximumJPEGSide else {
            throw FerryError(
                .imageTooLarge, "A JPEG's sides must be at most \(Self.maximumJPEGSide) pixels, not \(size)")
        }
        return try await encode { ferry_jpeg_write($0, $1, size.width, size.height, Int32(quality)) }
    }

    private func encode(
        _ write: @Sendable (UnsafeMutablePointer<FILE>, UnsafePointer<UInt8>) -> Bool
    ) async throws -> Data {
        try await DecodingExecutor.run {
            var output: UnsafeMutablePointer<CChar>?
            var length: Int = 0
            defer { free(output) }
            let isWhole: Bool = withUnsafeMutablePointer(to: &output) { output in
                withUnsafeMutablePointer(to: &length) { length in
                    guard let file = open_memstream(output, length) else { return false }
                    let isWritten: Bool = pixels.withUnsafeBytes { $0.start.map { write(file, $0) } ?? false }
                    return fclose(file) == 0 && isWritten
                }
            }
            guard isWhole, let bytes = output else { throw FerryError.noMemoryForImage }
            return Data(bytes: bytes, count: length)
        }
    }
}
