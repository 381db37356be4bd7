/// An ordered list of header fields. Names are case-insensitive and may repeat.
///
/// ```swift
/// var headers: FerryHeaders = ["Accept": "application/json"]
/// headers["If-None-Match"] = tag
/// try headers.append("Link", link)
/// ```
///
/// Fields are validated as they are set, and ``append(_:_:)`` throws on an invalid one. A subscript or literal cannot
/// throw, so the request fails with `invalidHeader` instead, before anything is sent.
public struct FerryHeaders: Sendable {
    /// One name and value.
    public struct Field: Hashable, Sendable {
        /// The name, in the case that it was given in.
        public let name: String
        /// The value. Bytes that are not UTF-8 are read as Latin-1.
        public let value: String
    }

    /// Each field is the lengths of its name and value, then both: one allocation, and no string until one is asked for.
    @usableFromInline var storage: [UInt8] = []
    private var mayHoldInvalidField: Bool = false

    /// Makes an empty list.
    public init() {}

    /// The values of the fields called `name`, joined by commas, or nil. Setting it replaces them all.
    ///
    /// `Cookie` values are joined by semicolons.
    /// `Set-Cookie` values hold commas of their own: read those with ``values(for:)``.
    public subscript(name: String) -> String? {
        get {
            var joined: String?
            forEachValue(of: name) { bytes in
                if joined == nil {
                    joined = String(fieldBytes: bytes)
                } else {
                    joined?.append((name.lowercased() == "cookie" ? "; " : ", ") + String(fieldBytes: bytes))
                }
            }
            return joined
        }
        set {
            if contains(name) { replace(name, with: newValue) } else if let newValue { add(name, newValue) }
        }
    }

    /// The value of each field called `name`, in order.
    public func values(for name: String) -> [String] {
        var values: [String] = []
        forEachValue(of: name) { values.append(String(fieldBytes: $0)) }
        return values
    }

    /// Whether there is a field called `name`.
    public func contains(_ name: String) -> Bool {
        var isFound: Bool = false
        forEachValue(of: name) { _ in isFound = true }
        return isFound
    }

    /// Adds a field after any others of that name.
    ///
    /// - Throws: `invalidHeader` if the name is not a token, or the value holds a line break or other control byte.
    public mutating func append(_ name: String, _ value: String) throws {
        if let error = name.withBytes({ name in value.withBytes { Self.fault(name: name, value: $0) } }) { throw error }
        add(name, value)
    }

    /// Adds a field, leaving a bad one to fail `validate()`.
    package mutating func add(_ name: String, _ value: String) {
        name.withBytes { name in
            value.withBytes { value in
                if Self.fault(name: name, value: value) != nil { mayHoldInvalidField = true }
                appendChecked(name: name, value: value.trimmingSpaces)
            }
        }
    }

    /// Adds the fields of `defaults` whose names are not here yet.
    package mutating func addMissing(from defaults: FerryHeaders) {
        guard !isEmpty else {
            self = defaults
            return
        }
        let own: FerryHeaders = self
        mayHoldInvalidField = mayHoldInvalidField || defaults.mayHoldInvalidField
        defaults.forEachField { name, value in
            var isSet: Bool = false
            own.forEachField { ownName, _ in isSet = isSet || ownName.equalsIgnoringCase(name) }
            if !isSet { appendChecked(name: name, value: value) }
        }
    }

    package func validate() throws(FerryError) {
        guard mayHoldInvalidField else { return }
        var first: FerryError?
        forEachField { first = first ?? Self.fault(name: $0, value: $1) }
        if let first { throw first }
    }

    /// The lower-cased items of a comma-separated list of tokens, such as `Connection`.
    package func tokens(in name: String) -> [String] {
        var tokens: [String] = []
        forEachValue(of: name) { value in
            for item in value.split(separator: UInt8(ascii: ",")) {
                let token: UnsafeRawBufferPointer = UnsafeRawBufferPointer(rebasing: item).trimmingSpaces
                if !token.isEmpty { tokens.append(String(fieldBytes: token).lowercased()) }
            }
        }
        return tokens
    }

    /// Puts the new value where the first old one stood.
    private mutating func replace(_ name: String, with value: String?) {
        let old: FerryHeaders = self
        var pending: String? = value
        storage = []
        storage.reserveCapacity(old.storage.count)
        name.withBytes { wanted in
            old.forEachField { oldName, oldValue in
                guard oldName.equalsIgnoringCase(wanted) else { return appendChecked(name: oldName, value: oldValue) }
                if let value = pending.take() { add(name, value) }
            }
        }
    }

    private static func fault(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) -> FerryError? {
        guard name.isToken else {
            // Show only the valid prefix, since a whole header line passed as the name may contain a secret.
            let start = String(decoding: name.prefix(while: \.isTokenByte), as: UTF8.self)
            return FerryError(.invalidHeader, "The header name starting with \(start.quoted) is not a valid token")
        }
        guard let byte = value.first(where: { ($0 < 0x20 && $0 != 0x09) || $0 == 0x7F }) else { return nil }
        let kind: String = byte == 0x0A || byte == 0x0D ? "a line break" : "a control character"
        return FerryError(.invalidHeader, "The value of the header \(String(fieldBytes: name).quoted) contains \(kind)")
    }
}

extension FerryHeaders: ExpressibleByDictionaryLiteral {
    /// Makes a list in the literal's order. Names may repeat.
    public init(dictionaryLiteral elements: (String, String)...) {
        for (name, value) in elements { add(name, value) }
    }
}

extension FerryHeaders: Equatable {
    /// Whether both have the same fields in the same order, whatever the case of their names.
    public static func == (left: Self, right: Self) -> Bool {
        left.elementsEqual(right) { $0.name.lowercased() == $1.name.lowercased() && $0.value == $1.value }
    }
}

extension FerryHeaders: CustomStringConvertible, CustomReflectable {
    /// The fields, one a line, with credentials and cookies hidden.
    public var description: String {
        map { "\($0.name.printable): \($0.name.namesSecret ? "<hidden>" : $0.value.printable)" }
            .joined(separator: "\n")
    }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
