/// Values that higher modules attach to a request or response, keyed by type.
@usableFromInline
package struct Attachments: Sendable {
    @usableFromInline var entries: [(type: ObjectIdentifier, value: any Sendable)] = []

    package init() {}

    /// Inlinable, as every layer asks and there is mostly nothing.
    @inlinable
    package subscript<Value: Sendable>(type: Value.Type) -> Value? {
        @inline(__always) get { entries.isEmpty ? nil : value(of: ObjectIdentifier(type)) as? Value }
        set {
            entries.removeAll { $0.type == ObjectIdentifier(type) }
            if let newValue { entries.append((ObjectIdentifier(type), newValue)) }
        }
    }

    @inlinable @inline(__always)
    package func contains(_ type: Any.Type) -> Bool { !entries.isEmpty && value(of: ObjectIdentifier(type)) != nil }

    @usableFromInline
    func value(of type: ObjectIdentifier) -> (any Sendable)? {
        entries.first { $0.type == type }?.value
    }
}
