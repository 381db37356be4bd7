import FerryCore

extension FerryError.Code {
    /// The data is not a JPEG, PNG or WebP file, or is a kind of JPEG that cannot be read.
    public static let unsupportedImage: Self = Self(rawValue: "unsupportedImage")
    /// The image is corrupt or cut short.
    public static let damagedImage: Self = Self(rawValue: "damagedImage")
    /// The image has more pixels or scans than the limit, or is too large for the format to write.
    public static let imageTooLarge: Self = Self(rawValue: "imageTooLarge")
}

extension FerryError {
    static var noMemoryForImage: FerryError { FerryError(.systemLimitReached, "There is no memory for the image") }
}
