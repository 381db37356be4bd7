import FerryCore
import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension FerryHeaders {
    /// A response's fields, without those that tell of a coding which Foundation has removed.
    init(decodedBy response: HTTPURLResponse) {
        self.init()
        for (name, value) in response.allHeaderFields.map({ ("\($0.key.base)", "\($0.value)") }).sorted(by: <) {
            for value in name.lowercased() == "set-cookie" ? Self.cookies(joinedIn: value) : [value] {
                add(name, value)
            }
        }
        guard tokens(in: "content-encoding").contains(where: { $0 != "identity" }) else { return }
        (self["content-encoding"], self["content-length"]) = (nil, nil)
    }

    /// Foundation joins repeated fields with commas. One that is not followed by `name=` is a cookie's own, as in a date.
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
