/// The options and limits for parsing a document.
///
/// In addition to the configurable limits, these are fixed: 1,024 attributes on an element, 1,024 namespace
/// declarations in scope, a DOCTYPE of 1 MiB, and 250,000 different names of 16 MiB in all.
///
/// A DTD may also have at most 1,024 default attributes, and a document about 100,000 different undeclared entities.
/// These limits are fixed because libxml2's time or memory use grows too fast beyond them. libxml2 2.15 also rejects
/// entities nested 40 deep.
///
/// In a document that names an external DTD, which is never loaded, an undeclared entity is decoded as HTML 4 if
/// possible and otherwise kept as text.
public struct FerryXMLReadingOptions: Sendable, Hashable {
    /// The `charset` parameter of the HTTP `Content-Type`, if there was one.
    ///
    /// A byte order mark overrides it, and it overrides the XML declaration (RFC 7303 3.2). UTF-16 and UTF-32 need no
    /// mark if the document starts with its declaration. A single-byte document that declares UTF-16 is read as UTF-8.
    public var charset: String?

    /// Whether to repair the usual faults of feeds, such as HTML's entities, a bare `&` or an unclosed `<br>`.
    ///
    /// It makes no difference to a well-formed document, and a truncated one is still an error.
    ///
    /// Parsing is slower, because the input is tokenized twice. These are the repairs:
    ///
    /// - An HTML 4 entity such as `&nbsp;` is decoded. Any other unknown entity, a reference to an external entity, a
    ///   bare `&` or `<`, and `]]>` are kept as text.
    /// - A control character or an unpaired surrogate becomes U+FFFD.
    /// - An unclosed HTML element such as `<br>` ends with its parent.
    /// - An end tag in the wrong case, and `--` in a comment, are accepted. So are attributes that are unquoted, not
    ///   separated, exact duplicates, or HTML flags without a value.
    /// - A stray HTML end tag, an invalid or misplaced XML declaration, and text and HTML after the root are ignored.
    /// - Up to 16 KiB of text, such as PHP warnings, is ignored before the declaration, `<rss`, `<feed` or `<rdf:RDF`.
    ///
    /// A non-HTML element that is unclosed, mismatched or after the root is still an error, because it suggests missing
    /// content. Tags are not repaired if the root is `html`. An error's line refers to the input, but its column refers
    /// to the repaired text.
    public var isLenient: Bool = false

    /// Whether bytes that are not valid in the encoding become U+FFFD, rather than an error.
    public var replacesInvalidBytes: Bool = false

    /// Whether blank lines may precede the XML declaration. XML forbids them, yet many feeds have them.
    public var allowsLeadingWhitespace: Bool = true

    /// How deeply elements may nest.
    public var maximumDepth: Int = 1024

    /// The maximum size in bytes of one tag, comment, CDATA section or run of text. It is clamped to between 16 KiB and
    /// 512 MiB.
    public var maximumTokenBytes: Int = 64 << 20

    /// The most bytes that entities and default attributes may add in one burst.
    ///
    /// This is a token bucket: each byte of input refills it by ten, so a long document may use entities throughout.
    public var maximumEntityBytes: Int = 8 << 20

    /// The maximum memory for one tree, in bytes. It is clamped to below 4 GiB.
    public var maximumTreeBytes: Int = 1 << 30

    /// Whether the DOCTYPE may hold declarations of its own.
    package var allowsInternalSubset: Bool = true

    /// Whether characters that XML forbids are let through, for `EventCursor.restoringForbiddenCharacters(in:)`.
    package var escapesForbiddenCharacters: Bool = false

    /// Makes options with the default limits.
    public init(charset: String? = nil, isLenient: Bool = false) {
        self.charset = charset
        self.isLenient = isLenient
    }

    var tokenLimit: Int { min(max(maximumTokenBytes, 16 << 10), 512 << 20) }

    /// libxml2 compares each attribute with all before it, and searches namespaces one by one.
    static let maximumAttributes: Int = 1024
    static let maximumDoctypeSize: Int = 1 << 20
    /// libxml2 keeps every name until the document ends.
    static let maximumNames: Int = 250_000
    static let maximumNameBytes: Int = 16 << 20
}

extension FerryXMLError {
    static let tooManyAttributes: FerryXMLError = limit(
        "An element has more than \(FerryXMLReadingOptions.maximumAttributes) attributes or namespaces")

    static func tokenTooLong(_ limit: Int) -> FerryXMLError {
        .limit("A tag, comment or run of text is longer than \(limit) bytes", option: "maximumTokenBytes")
    }
}
