import FerryCore
import FerryPlatform

extension FerryResponse {
    /// The target of the first `Link` of this relation, such as "next", resolved against the response's URL (RFC 8288).
    ///
    /// The server chooses it, and it may be of any origin or scheme.
    public func link(_ relation: String) -> URL? {
        for field in headers.values(for: "link") {
            var rest: ArraySlice<UInt8> = Array(field.utf8)[...]
            while let open = rest.firstIndex(of: UInt8(ascii: "<")),
                let close = rest[open...].firstIndex(of: UInt8(ascii: ">"))
            {
                let target: ArraySlice<UInt8> = rest[(open + 1)..<close]
                rest = rest[(close + 1)...]
                let parameters = ParameterizedValue(Self.takeListItem(from: &rest))
                // With an anchor, the link starts from another resource.
                guard parameters["anchor"] == nil, let relations = parameters["rel"]?.lowercased(),
                    relations.split(separator: " ").contains(relation.lowercased()[...])
                else { continue }
                if let found = URL(lenient: target, relativeTo: url) { return found }
            }
        }
        return nil
    }
}
