/// What an alert says. A string literal makes one that has only a body.
public struct FerryAlert: Hashable, Sendable, ExpressibleByStringInterpolation {
    /// The first line.
    public var title: String?
    /// The line below the title.
    public var subtitle: String?
    /// The message.
    public var body: String?
    /// The image or storyboard that shows while the app launches.
    public var launchImage: String?
    /// The key of a string in the app's own tables, in place of ``title``.
    public var titleKey: String?
    /// The values for the format of ``titleKey``.
    public var titleArguments: [String]?
    /// The key of a string in the app's own tables, in place of ``subtitle``.
    public var subtitleKey: String?
    /// The values for the format of ``subtitleKey``.
    public var subtitleArguments: [String]?
    /// The key of a string in the app's own tables, in place of ``body``.
    public var bodyKey: String?
    /// The values for the format of ``bodyKey``.
    public var bodyArguments: [String]?

    /// Makes an alert.
    public init(title: String? = nil, subtitle: String? = nil, body: String? = nil) {
        self.title = title
        self.subtitle = subtitle
        self.body = body
    }

    /// Makes an alert that has only a body.
    public init(stringLiteral body: String) { self.init(body: body) }
}

extension FerryAlert: Codable {
    private enum CodingKeys: String, CodingKey {
        case title, subtitle, body
        case launchImage = "launch-image"
        case titleKey = "title-loc-key"
        case titleArguments = "title-loc-args"
        case subtitleKey = "subtitle-loc-key"
        case subtitleArguments = "subtitle-loc-args"
        case bodyKey = "loc-key"
        case bodyArguments = "loc-args"
    }
}
