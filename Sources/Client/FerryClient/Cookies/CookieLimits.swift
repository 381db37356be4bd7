import FerryPlatform

/// How much a jar holds. RFC 6265bis sets the sizes and the lifetime.
package enum CookieLimits {
    package static let nameAndValueBytes: Int = 4096
    package static let attributeBytes: Int = 1024
    package static let domainBytes: Int = 255
    package static let lifetime: TimeInterval = 400 * 86_400
    package static let perDomain: Int = 180
    /// For a registrable domain with all of its hosts, so that one site cannot push out the others.
    package static let perSite: Int = 5000
    package static let total: Int = 50_000
    /// More than a full jar of the largest cookies.
    package static let fileBytes: Int = 320 << 20
}
