import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension FerryHeaders {
    #if canImport(FoundationNetworking)
        private static let decodedCodings: Set<String> = ["gzip", "x-gzip", "deflate", "br", "zstd"]
    #else
        private static let decodedCodings: Set<String> = ["gzip", "x-gzip", "deflate", "br"]
    #endif

    init(of response: HTTPURLResponse) {
        self.init()
        for (name, value) in response.allHeaderFields.map({ ("\($0.key.base)", "\($0.value)") }).sorted(by: <) {
            for value in name.lowercased() == "set-cookie" ? Self.cookies(joinedIn: value) : [value] {
                add(name, value)
            }
        }
    }

    /// Removes the headers that describe encodings which Foundation has already decoded. Returns whether there were
    /// any.
    mutating func removeDecodedCodings() -> Bool {
        let codings: [String] = tokens(in: "content-encoding").filter { $0 != "identity" }
        guard !codings.isEmpty, codings.allSatisfy(Self.decodedCodings.contains) else {
            return false
        }
        self["content-encoding"] = nil
        self["content-length"] = nil
        return true
    }

    /// Foundation joins repeated fields with commas. A comma that is not followed by `name=` is part of a cookie, as in
    /// a date.
    private static func cookies(joinedIn value: String) -> [String] {
        var cookies: [String] = []
        for part in value.components(separatedBy: ", ") {
            if cookies.isEmpty || part.utf8.drop(while: \.isTokenByte).first == UInt8(ascii: "=") {
                cookies.append(part)
            } else {
                cookies[cookies.count - 1] += ", " + part
            }
        }
        return cookies
    }
}
