import FerryCore
import FoundationEssentials

/// A decoded image, with its orientation applied.
///
/// ```swift
/// let thumbnail = try await FerryImage(decoding: data, fitting: .init(width: 200, height: 200))
/// let png = try await thumbnail.pngData()
/// ```
public struct FerryImage: Hashable, Sendable {
    /// A width and a height in pixels.
    public struct Size: Hashable, Sendable, CustomStringConvertible {
        /// The width.
        public var width: Int
        /// The height.
        public var height: Int

        /// Makes a size.
        public init(width: Int, height: Int) {
            self.width = width
            self.height = height
        }

        /// The size as "640×480".
        public var description: String { "\(width)×\(height)" }
    }

    /// The default limit on a file's pixel count: 200 million.
    public static let defaultMaximumPixels: Int = 200_000_000

    /// Buffers grow with the width alone, so a picture of few pixels could still be too wide.
    static let maximumSide: Int = 1_000_000

    /// The picture's size.
    public let size: Size

    /// Red, green, blue and alpha, a byte each, in rows from the top with no padding.
    ///
    /// A decoded image is in sRGB. Alpha is not premultiplied.
    public let pixels: Data

    /// Makes an image from its ``pixels``.
    ///
    /// - Throws: `invalidConfiguration` if a side is not from 1 to a million, or the pixels do not fill the size.
    public init(size: Size, pixels: Data) throws {
        guard min(size.width, size.height) >= 1, max(size.width, size.height) <= Self.maximumSide else {
            throw FerryError(
                .invalidConfiguration, "An image's sides must be 1 to \(Self.maximumSide) pixels, not \(size)")
        }
        guard pixels.count == size.area * 4 else {
            throw FerryError(.invalidConfiguration, "A \(size) image needs \(size.area * 4) bytes, not \(pixels.count)")
        }
        // Copy a slice, which would otherwise keep its parent's indices and retain its parent's memory.
        self.size = size
        self.pixels = pixels.startIndex == 0 ? pixels : Data(pixels)
    }

    /// Decodes a JPEG, PNG, WebP, GIF or AVIF file on another thread, turns it upright and converts it to sRGB.
    ///
    /// Only the first frame of an animation is decoded. `box` applies to the upright image, and `maximumPixels` to an
    /// AVIF's size before cropping. A PNG's text chunks are skipped without being inflated.
    ///
    /// For a thumbnail, libjpeg and libwebp (for opaque lossy files) downscale while decoding, to no less than twice
    /// the target size. An alpha-weighted bicubic filter does the rest. Colours are converted after scaling, except for
    /// CMYK. No conversion is made for a profile with sRGB's primaries and curve, a PNG with those primaries and a
    /// gamma of 2.2, or the BT.709 curve. Tone mapping of HDR preserves light up to half of the 203-nit reference
    /// white.
    ///
    /// Cancellation takes effect between rows. WebP, AVIF, progressive JPEG and interlaced PNG first finish their pass
    /// through the file.
    ///
    /// Colours are converted with the perceptual intent. JPEG and WebP use their ICC profile. PNG uses the first that
    /// it has of `cICP`, an ICC profile, `sRGB`, and `gAMA` with `cHRM`. AVIF uses its ICC profile, or else its CICP
    /// codes. GIFs and untagged files are assumed to be sRGB, and CMYK without a profile is converted with a simple
    /// formula. As in browsers, a corrupt or mismatched profile is ignored. So is a PNG profile over 8 MiB. Samples of
    /// more than 8 bits are rounded before conversion, which loses shadow detail in linear files.
    ///
    /// - Parameters:
    ///   - data: The whole file.
    ///   - box: The image is scaled down to fit this size, keeping its aspect ratio. It is never enlarged.
    ///   - maximumPixels: The limit on the file's width times its height, whatever the box.
    /// - Throws: `unsupportedImage`, `damagedImage` or `imageTooLarge`, and `invalidConfiguration` for an empty box.
    public init(decoding data: Data, fitting box: Size? = nil, maximumPixels: Int = defaultMaximumPixels) async throws {
        let decoding = ImageDecoding(box: box, maximumPixels: maximumPixels)
        self = try await DecodingExecutor.run { try decoding.image(from: data) }
    }
}
