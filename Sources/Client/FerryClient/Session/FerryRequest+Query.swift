import FerryCore
import FerryPlatform

extension FerryRequest {
    /// Makes a request for `url` with parameters appended to its query, in order. Names may repeat.
    ///
    /// ```swift
    /// let request = FerryRequest(url: url, query: ["tag": "c++ & swift", "page": "2"])
    /// ```
    ///
    /// Unlike Foundation's query items, it escapes a plus, which most servers would read as a space.
    public init(
        url: URL, query: KeyValuePairs<String, String>, method: FerryMethod = .get,
        headers: FerryHeaders = FerryHeaders(), body: FerryBody? = nil
    ) {
        self.init(url: url, query: query.map { ($0.key, $0.value) }, method: method, headers: headers, body: body)
    }

    /// Makes a request for `url` with pairs of name and value added to its query, in order.
    public init(
        url: URL, query: [(String, String)], method: FerryMethod = .get, headers: FerryHeaders = FerryHeaders(),
        body: FerryBody? = nil
    ) {
        self.init(url: url, method: method, headers: headers, body: body)
        guard !query.isEmpty else { return }
        // Every server reads %20 as a space, but only some read a plus that way.
        let added: String = FormEncoding.text(of: query).split(separator: "+", omittingEmptySubsequences: false)
            .joined(separator: "%20")
        self.url = url.appending(rawQuery: added.utf8) ?? url
    }
}
