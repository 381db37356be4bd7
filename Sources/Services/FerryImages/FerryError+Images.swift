import FerryCore

extension FerryError.Code {
    /// The data is not in a supported image format, or needs a package trait that is disabled.
    public static let unsupportedImage = Self(rawValue: "unsupportedImage")
    /// The image is corrupt or cut short.
    ///
    /// It is thrown even if the codec would only warn and fill the rest with grey. A flaw is tolerated as long as all
    /// the pixels are intact, and unreadable EXIF data is ignored.
    ///
    /// - JPEG: a short or missing scan or restart interval, a zero-filled end and too much padding are errors. A
    ///   missing end marker, trailing data, stray bytes in the header, missing Huffman tables (Motion JPEG), and an
    ///   unknown JFIF version or Adobe transform are tolerated.
    /// - PNG: missing rows, and a bad checksum on the pixels, palette or `tRNS`, are errors. Anything after the last
    ///   `IDAT`, extra rows and an understated deflate window are tolerated. An ancillary chunk with a bad CRC is
    ///   ignored.
    /// - WebP: truncation in the first frame or before declared EXIF data is an error. So is a zero-filled end,
    ///   although it can go unnoticed in a lossless image of pure noise. Trailing data, an overstated RIFF size and
    ///   truncation after the first frame are tolerated.
    /// - GIF: missing rows and a missing colour table are errors. Anything after the first frame, stray bytes between
    ///   blocks and a canvas that is too small are tolerated.
    /// - AVIF: truncated or zero-filled image data is an error. Trailing data, a missing `pixi`, and a missing `ispe`
    ///   for alpha are tolerated. An invalid `clap` is ignored.
    ///
    /// Only a little JPEG padding is tolerated before a marker, because corruption that makes the decoder finish early
    /// looks the same. A scan or restart interval may end with any number of zeros but only 4 other bytes, or 64 if
    /// most intervals are padded, as in webcam images. At the end of a scan, libjpeg's read-ahead can hide 8 more.
    public static let damagedImage = Self(rawValue: "damagedImage")
    /// The image has more pixels or scans than the limit, or is too large for the format to write.
    public static let imageTooLarge = Self(rawValue: "imageTooLarge")
}

extension FerryError {
    static var noMemoryForImage: FerryError {
        FerryError(.systemLimitReached, "There is not enough memory for the image")
    }

    static func missingTrait(_ trait: String, for reason: String) -> FerryError {
        FerryError(.unsupportedImage, "\(reason), and Ferry was built without its \(trait) trait")
    }
}
