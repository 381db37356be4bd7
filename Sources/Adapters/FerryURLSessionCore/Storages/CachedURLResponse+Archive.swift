import Ferry
import Foundation

extension CachedURLResponse {
    /// Reads what ``archive`` wrote.
    convenience init?(archive: Data, for url: URL) {
        guard let list = try? PropertyListSerialization.propertyList(from: archive, format: nil) as? [String: Any],
            let status = list["status"] as? Int,
            let fields = list["headers"] as? [String: String], let data = list["body"] as? Data
        else { return nil }
        var headers = FerryHeaders()
        for (name, value) in fields { headers.add(name, value) }
        self.init(
            response: .make(url: url, status: FerryStatus(code: status), headers: headers), data: data,
            userInfo: list["userInfo"] as? [String: Any], storagePolicy: .allowed)
    }

    /// The response as a property list, without the URL, which may hold a secret. Nil if the response is not HTTP, or
    /// if a property list cannot hold its `userInfo`.
    var archive: Data? {
        guard let response = response as? HTTPURLResponse else { return nil }
        var list: [String: Any] = [
            "status": response.statusCode, "headers": FerryHeaders(response).joinedByName, "body": data,
        ]
        list["userInfo"] = userInfo
        return try? PropertyListSerialization.data(fromPropertyList: list, format: .binary, options: 0)
    }
}
