import FerryClient
import FerryCore
import FerryPlatform

/// The URL that a server has given an upload, in the form that is stored.
///
/// Some servers copy the request's query into it, and that may hold a signature. Such parameters are stored by their
/// names alone, and take their values from the request again.
struct UploadLocation: Hashable, Sendable, Codable {
    private static let maximumLength: Int = 8 << 10

    /// Without a user, password, query or fragment.
    private let address: String
    private let query: String?
    /// The names of the parameters whose values are left out of `query`.
    private let borrowed: [String]

    /// Nil unless `response` has one `Location`, which is an http or https URL.
    init?(namedIn response: FerryResponse<Void>, for requestURL: URL) {
        let values: [String] = response.headers.values(for: "location")
        guard let text = values.first, !text.isEmpty, values.allSatisfy({ $0 == text }),
            let url = URL(lenient: text.utf8, relativeTo: response.url), let plain = url.withoutSecrets
        else { return nil }
        let own: Set<Substring> = Self.isSameServer(requestURL, url) ? Set(Self.parameters(of: requestURL)) : []
        let parameters: [Substring] = Self.parameters(of: url)
        address = plain.absoluteString
        borrowed = parameters.filter(own.contains).map { String(Self.name(of: $0)) }
        query =
            parameters.isEmpty
            ? nil : parameters.map { own.contains($0) ? Self.name(of: $0) : $0 }.joined(separator: "&")
        guard isWellFormed else { return nil }
    }

    var isWellFormed: Bool {
        Self.isPlainHTTP(address) && query?.utf8.count ?? 0 <= Self.maximumLength
            && borrowed.reduce(0) { $0 + $1.utf8.count + 1 } <= Self.maximumLength
    }

    /// Whether `text` is an http or https URL of a usual length, with nothing that may be a secret.
    static func isPlainHTTP(_ text: String) -> Bool {
        guard text.utf8.count <= maximumLength, let url = URL(string: text) else { return false }
        return url.withoutSecrets?.absoluteString == text && (try? RequestTarget(url: url))?.origin.isHTTP == true
    }

    func url(for requestURL: URL) -> URL? {
        guard let plain = URL(string: address) else { return nil }
        guard let query else { return plain }
        // Tampered resume data must not leak the request's query to another origin.
        let own: [Substring] = Self.isSameServer(requestURL, plain) ? Self.parameters(of: requestURL) : []
        var values: [Substring: ArraySlice<Substring>] = Dictionary(grouping: own, by: Self.name).mapValues { $0[...] }
        let names = Set(borrowed)
        let parameters: [Substring] = query.split(separator: "&").compactMap { parameter in
            names.contains(String(parameter)) ? values[parameter]?.popFirst() : parameter
        }
        return parameters.isEmpty ? plain : URL(lenient: "\(address)?\(parameters.joined(separator: "&"))".utf8)
    }

    private static func parameters(of url: URL) -> [Substring] {
        url.query(percentEncoded: true)?.split(separator: "&") ?? []
    }

    private static func name(of parameter: Substring) -> Substring { parameter.prefix { $0 != "=" } }

    private static func isSameServer(_ requestURL: URL, _ url: URL) -> Bool {
        guard let own = try? RequestTarget(url: requestURL), let other = try? RequestTarget(url: url) else {
            return false
        }
        return own.origin.isSameServer(as: other.origin)
    }
}
