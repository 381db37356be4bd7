import Ferry
import FerryFoundationTypes
import Foundation

extension URLRequest {
    /// Takes the URL, the method and the fields of `request`, and keeps its other settings.
    mutating func adoptHead(of request: FerryRequest) {
        url = request.url
        httpMethod = request.method.rawValue
        var fields: [String: String] = request.headers.joinedByName
        fields[protocolPropertiesField] = value(forHTTPHeaderField: protocolPropertiesField)
        allHTTPHeaderFields = fields
    }

    mutating func dropBody() {
        httpBody = nil
        httpBodyStream = nil
    }

    /// If this request is for a different origin than `earlier`, removes the inherited headers that may hold secrets.
    func withoutSecrets(sharedWith earlier: URLRequest) -> URLRequest {
        guard let url, let earlierURL = earlier.url, url != earlierURL else { return self }
        var old = FerryRequest(url: earlierURL)
        var new = FerryRequest(url: url, body: httpBody == nil && httpBodyStream == nil ? nil : .empty)
        old.target = try? RequestTarget(url: earlierURL)
        new.target = try? RequestTarget(url: url)
        guard RedirectRules.isCrossOrigin(from: old, to: new) else { return self }
        for (name, value) in allHTTPHeaderFields ?? [:] where name != protocolPropertiesField {
            new.headers.add(name, value)
        }
        var request: URLRequest = self
        for name in RedirectRules.originBoundFields(of: new)
        where value(forHTTPHeaderField: name) == earlier.value(forHTTPHeaderField: name) {
            request.setValue(nil, forHTTPHeaderField: name)
        }
        return request
    }
}

extension FerryRequest {
    /// Throws if this request would send a body over http. Call it after a redirect from https. Apple's App Transport
    /// Security also refuses such a request.
    func refuseBodyWithoutTLS() throws {
        guard body != nil, url.scheme?.lowercased() == "http" else { return }
        throw FerryError(
            .unsafeRedirect, "The server redirected the request's body from https to http, which is not encrypted")
    }
}
