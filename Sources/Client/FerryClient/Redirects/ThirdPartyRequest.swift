import FerryCore

/// Marks a request to another origin that a server has named, such as in the `Location` of an upload.
///
/// It loses what a redirect to that origin would, and does so below the middleware and the session's own fields, which
/// may add secrets.
package struct ThirdPartyRequest: Sendable {
    /// The fields that go along all the same.
    fileprivate let keptFields: Set<String>

    package init(keeping fields: FerryHeaders) { keptFields = Set(fields.map { $0.name.lowercased() }) }
}

extension FerryRequest {
    @inline(never)
    mutating func dropOriginBoundFields() {
        guard let mark = attachments[ThirdPartyRequest.self] else { return }
        for name in RedirectRules.originBoundFields(of: self).subtracting(mark.keptFields) { headers[name] = nil }
        credential = nil
    }
}
