import FerryCore

/// Marks a request to another origin that a server supplied, such as the `Location` of an upload.
///
/// It is stripped like a redirect to that origin. That happens below the middleware and the session's default headers,
/// since both may add secrets.
package struct ThirdPartyRequest: Sendable {
    /// The headers that are kept anyway.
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
