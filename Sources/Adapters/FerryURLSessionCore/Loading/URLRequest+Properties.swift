import FerryFoundationTypes
import Foundation

/// The values that `URLProtocol.setProperty` puts on a request.
///
/// Foundation on Linux loses its own protocol properties whenever a request is copied or bridged. So these travel as a
/// property list in a header field, which is never sent.
struct ProtocolProperties {
    private static let invalidMark: String = "invalid"

    private var values: [String: Any] = [:]
    /// False once it has been given a value that a property list cannot hold.
    private(set) var isValid: Bool

    init(field: String?) {
        isValid = field != Self.invalidMark
        guard let data = field.flatMap({ Data(base64Encoded: $0) }) else { return }
        values = (try? PropertyListSerialization.propertyList(from: data, format: nil)) as? [String: Any] ?? [:]
    }

    subscript(key: String) -> Any? {
        get { values[key] }
        set { values[key] = newValue }
    }

    var field: String? {
        guard isValid, PropertyListSerialization.propertyList(values, isValidFor: .binary) else {
            return Self.invalidMark
        }
        return values.isEmpty
            ? nil
            : (try? PropertyListSerialization.data(fromPropertyList: values, format: .binary, options: 0))?
                .base64EncodedString()
    }
}

extension NSMutableURLRequest {
    var properties: ProtocolProperties {
        get { ProtocolProperties(field: value(forHTTPHeaderField: protocolPropertiesField)) }
        set { setValue(newValue.field, forHTTPHeaderField: protocolPropertiesField) }
    }
}

extension URLRequest {
    var properties: ProtocolProperties {
        get { ProtocolProperties(field: value(forHTTPHeaderField: protocolPropertiesField)) }
        set { setValue(newValue.field, forHTTPHeaderField: protocolPropertiesField) }
    }

    /// Whether a metered network may be used. Linux does not tell expensive networks from constrained ones.
    public var allowsExpensiveNetworkAccess: Bool {
        get { properties["FerryForbidsExpensive"] == nil }
        set { properties["FerryForbidsExpensive"] = newValue ? nil : true }
    }

    /// The same as ``allowsExpensiveNetworkAccess``.
    public var allowsConstrainedNetworkAccess: Bool {
        get { properties["FerryForbidsConstrained"] == nil }
        set { properties["FerryForbidsConstrained"] = newValue ? nil : true }
    }
}
