import FerryCore
import FerryPlatform

/// The base URL of an API, which builds requests for the paths below it.
///
/// ```swift
/// let api = FerryBaseURL(URL(string: "https://api.example.com/v2")!)
/// let request = try api.request(.get, "users/\(name)/notes", query: ["tag": tag])
/// ```
///
/// Interpolated values are percent-encoded, so they cannot escape their path segment or change the host.
public struct FerryBaseURL: Hashable, Sendable {
    /// A path below a base URL, written as a string literal. Interpolated values are parameters, and are escaped.
    public struct Path: ExpressibleByStringInterpolation, Hashable, Sendable {
        /// Builds a path from a literal's parts.
        public struct StringInterpolation: StringInterpolationProtocol {
            fileprivate var path = Path()

            /// Starts an empty path.
            public init(literalCapacity: Int, interpolationCount: Int) {}

            /// Adds literal text unchanged, including slashes.
            public mutating func appendLiteral(_ literal: String) { path.text += literal }

            /// Adds a parameter, with all but letters, digits and `-._~` escaped.
            public mutating func appendInterpolation(_ parameter: some LosslessStringConvertible) {
                path.parameterOffsets.append(path.text.utf8.count)
                path.text += PercentEncoding.encode(parameter.description.utf8, allowing: PercentEncoding.unreserved)
            }

            /// Adds a UUID as a parameter.
            public mutating func appendInterpolation(_ parameter: UUID) { appendInterpolation(parameter.uuidString) }

            /// Adds a parameter that has slashes of its own, such as a file's path. Each of its segments is escaped.
            public mutating func appendInterpolation(segments: String) {
                for (index, segment) in segments.utf8.split(
                    separator: UInt8(ascii: "/"), omittingEmptySubsequences: false
                ).enumerated() {
                    if index > 0 { appendLiteral("/") }
                    appendInterpolation(Substring(segment))
                }
            }
        }

        fileprivate var text: String = ""
        private var parameterOffsets: [Int] = []

        private init() {}

        /// Makes a path without parameters.
        public init(stringLiteral text: String) { self.text = text }

        /// Makes a path with parameters.
        public init(stringInterpolation: StringInterpolation) { self = stringInterpolation.path }

        /// Servers drop or resolve an empty, `.` or `..` segment even if it is escaped, and would act on another resource.
        fileprivate func checkParameters() throws(FerryError) {
            var offsets: ArraySlice<Int> = parameterOffsets[...]
            let path: ArraySlice<UInt8> = Array(text.utf8).prefix { $0 != UInt8(ascii: "?") }
            for segment in path.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false) {
                let parameters: ArraySlice<Int> = offsets.prefix { $0 <= segment.endIndex }
                offsets = offsets.dropFirst(parameters.count)
                guard !parameters.isEmpty, segment.count <= 2, segment.allSatisfy({ $0 == UInt8(ascii: ".") }) else {
                    continue
                }
                throw FerryError(.invalidURL, "A path parameter cannot be empty, \".\" or \"..\"")
            }
        }
    }

    /// The base URL. Its path prefixes every request's path, and its query is kept.
    public let url: URL

    /// Makes a base URL. A trailing slash makes no difference.
    public init(_ url: URL) { self.url = url }

    /// The URL of a path below the base. A leading slash makes no difference.
    ///
    /// - Throws: `invalidURL` if a parameter would make a segment that is empty, `.` or `..`.
    public func url(for path: Path) throws -> URL {
        try path.checkParameters()
        let base: [Substring] = url.spelling.prefix { $0 != "#" }.split(
            separator: "?", maxSplits: 1, omittingEmptySubsequences: false)
        let own: [Substring] = path.text.split(separator: "?", maxSplits: 1, omittingEmptySubsequences: false)
        var text = String(base[0])
        if !own[0].isEmpty { text += (text.hasSuffix("/") ? "" : "/") + own[0].trimmingPrefix("/") }
        let query: String = (base.dropFirst() + own.dropFirst()).filter { !$0.isEmpty }.joined(separator: "&")
        // An empty query is not the same as none.
        if base.count > 1 || own.count > 1 { text += "?\(query)" }
        guard let joined = URL(lenient: text.utf8) else {
            throw FerryError(.invalidURL, "The base URL and the path do not form a valid URL")
        }
        return joined
    }

    /// A request for a path below the base. Query fields that are nil are left out.
    ///
    /// - Throws: `invalidURL` if a parameter would make a segment that is empty, `.` or `..`.
    public func request(
        _ method: FerryMethod, _ path: Path, query: KeyValuePairs<String, (any LosslessStringConvertible)?> = [:],
        headers: FerryHeaders = FerryHeaders(), body: FerryBody? = nil
    ) throws -> FerryRequest {
        let fields: [(String, String)] = query.compactMap { name, value in value.map { (name, $0.description) } }
        return FerryRequest(url: try url(for: path), query: fields, method: method, headers: headers, body: body)
    }
}
