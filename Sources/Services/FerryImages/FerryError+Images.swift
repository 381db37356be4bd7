import FerryCore

extension FerryError.Code {
    /// The data is not in a supported image format, or needs a package trait that is disabled.
    public static let unsupportedImage: Self = Self(rawValue: "unsupportedImage")
    /// The image is corrupt or cut short.
    public static let damagedImage: Self = Self(rawValue: "damagedImage")
    /// The image has more pixels or scans than the limit, or is too large for the format to write.
    public static let imageTooLarge: Self = Self(rawValue: "imageTooLarge")
}

extension FerryError {
    static var noMemoryForImage: FerryError {
        FerryError(.systemLimitReached, "There is not enough memory for the image")
    }

    static func missingTrait(_ trait: String, for reason: String) -> FerryError {
        FerryError(.unsupportedImage, "\(reason), and Ferry was built without its \(trait) trait")
    }
}
