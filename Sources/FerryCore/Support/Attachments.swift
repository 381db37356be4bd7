/// Values that upper modules hang on a request or response, found by their type.
package struct Attachments: Sendable {
    private var entries: [(type: ObjectIdentifier, value: any Sendable)] = []

    package init() {}

    package subscript<Value: Sendable>(type: Value.Type) -> Value? {
        @inline(__always) get { entries.isEmpty ? nil : value(of: ObjectIdentifier(type)) as? Value }
        set {
            entries.removeAll { $0.type == ObjectIdentifier(type) }
            if let newValue { entries.append((ObjectIdentifier(type), newValue)) }
        }
    }

    private func value(of type: ObjectIdentifier) -> (any Sendable)? {
        entries.first { $0.type == type }?.value
    }
}
