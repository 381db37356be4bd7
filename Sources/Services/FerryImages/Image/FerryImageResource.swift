import FerryCore
import FoundationEssentials

/// Loads images for a list that scrolls.
public typealias FerryImageLoader = FerryResourceLoader<FerryImageResource>

/// An image at a URL, whole or as a thumbnail.
public struct FerryImageResource: FerryResource {
    /// Where the file is.
    public var url: URL

    /// The image is scaled down to fit this size, keeping its aspect ratio. Nil keeps the full size.
    public var box: FerryImage.Size?

    /// The limit on the file's width times its height.
    public var maximumPixels: Int

    /// Describes an image to load.
    public init(url: URL, fitting box: FerryImage.Size? = nil, maximumPixels: Int = FerryImage.defaultMaximumPixels) {
        self.url = url
        self.box = box
        self.maximumPixels = maximumPixels
    }

    /// A GET that prefers the formats that are cheapest to decode.
    ///
    /// The `Accept` header does not list AVIF. Servers send it to any client that lists it, and its thumbnails take the
    /// most memory to decode.
    public static func request(for url: URL) -> FerryRequest {
        FerryRequest(url: url, headers: ["Accept": "image/webp, image/jpeg, image/png, */*;q=0.1"])
    }

    /// Decodes the body on the calling thread.
    public func decode(_ response: FerryResponse<Data>) throws -> FerryImage {
        try ImageDecoding(box: box, maximumPixels: maximumPixels).image(from: response.body)
    }

    /// Four bytes a pixel.
    public func byteCount(of image: FerryImage) -> Int { image.pixels.count }
}
