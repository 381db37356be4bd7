/// Keys and values in the order in which they were written: a JSON object, or a property list's dictionary.
///
/// A key may appear more than once, and looking it up gives its last value. Keys are compared byte for byte. Equal
/// collections have the same members in the same order.
public struct FerryMembers<Value>: RandomAccessCollection, ExpressibleByDictionaryLiteral {
    /// A key and its value.
    public typealias Element = (key: String, value: Value)

    private var members: [Element]
    /// The last index of each key, built once there are too many members for a linear search.
    private var places: [ExactString: Int]?

    /// No members.
    public init() { members = [] }

    /// Keeps the members as they are given, repeated keys included.
    public init(_ members: some Sequence<Element>) {
        self.members = Array(members)
        indexIfLarge()
    }

    /// Keeps the members in the order of the literal.
    public init(dictionaryLiteral elements: (String, Value)...) { self.init(elements.map { (key: $0, value: $1) }) }

    /// The index of the first member.
    public var startIndex: Int { 0 }

    /// The index after the last member.
    public var endIndex: Int { members.count }

    /// The member at an index.
    public subscript(position: Int) -> Element { members[position] }

    /// The keys, in order.
    public var keys: [String] { members.map(\.key) }

    /// The value for a key. Setting a new key adds it at the end; setting nil removes a key, in linear time.
    public subscript(key: String) -> Value? {
        get { place(of: key).map { members[$0].value } }
        set {
            switch (place(of: key), newValue) {
            case (let place?, let value?):
                members[place].value = value
            case (nil, let value?):
                members.append((key, value))
                places?[ExactString(key)] = members.count - 1
                indexIfLarge()
            case (_?, nil):
                self = FerryMembers(members.filter { ExactString($0.key) != ExactString(key) })
            case (nil, nil):
                break
            }
        }
    }

    private func place(of key: String) -> Int? {
        if let places { return places[ExactString(key)] }
        return members.lastIndex { ExactString($0.key) == ExactString(key) }
    }

    private mutating func indexIfLarge() {
        guard places == nil, members.count > 32 else { return }
        places = Dictionary(members.enumerated().lazy.map { (ExactString($1.key), $0) }) { $1 }
    }
}

extension FerryMembers: Sendable where Value: Sendable {}

extension FerryMembers: Equatable where Value: Equatable {
    /// Whether both have the same members in the same order.
    public static func == (a: FerryMembers, b: FerryMembers) -> Bool {
        a.members.elementsEqual(b.members) { ExactString($0.key) == ExactString($1.key) && $0.value == $1.value }
    }
}

extension FerryMembers: Hashable where Value: Hashable {
    /// Hashes the members in order.
    public func hash(into hasher: inout Hasher) {
        hasher.combine(count)
        for (key, value) in members {
            hasher.combine(key)
            hasher.combine(value)
        }
    }
}
