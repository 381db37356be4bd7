import FerryBytes

/// Follows the tokens that lie outside the wanted elements, and reports where each element begins.
struct PointerSearch {
    struct Failure: Error {
        let message: String
    }

    /// The child last begun in each open container. An array that has none has the index -1.
    private(set) var trail: [PathStep] = []
    private let target: [PathStep]
    /// How many of the open containers lie on the way to the array, or are it.
    private var matched: Int = 0
    private var hasFound: Bool = false
    /// Some keys of the innermost matched object, to show someone who has mistyped one.
    private var keysSeen: [String] = []

    private static let keysShown: Int = 8

    init(for target: [PathStep]) { self.target = target }

    mutating func enter(key: String) {
        trail[trail.count - 1] = .key(key)
        if matched == trail.count, keysSeen.count <= Self.keysShown {
            keysSeen.append(Wording.printable(key, limit: 40))
        }
    }

    mutating func leave() throws(Failure) {
        trail.removeLast()
        guard trail.count < matched else { return }
        matched = trail.count
        if hasFound { return }
        let keys: [String] =
            keysSeen.prefix(Self.keysShown).map { "'\($0)'" } + keysSeen.dropFirst(Self.keysShown).map { _ in "…" }
        throw nothingFound(keys.isEmpty ? "" : "; the nearest object has \(keys.joined(separator: ", "))")
    }

    /// Notes the start of a value, and returns whether it is a wanted element.
    mutating func begin(_ kind: Token.Kind) throws(Failure) -> Bool {
        if case .index(let index) = trail.last { trail[trail.count - 1] = .index(index + 1) }
        if matched == trail.count {
            if matched > target.count { return true }
            if trail.last.map({ ExactString($0.stringValue) == ExactString(target[matched - 1].stringValue) }) ?? true {
                try match(kind)
            }
        }
        if kind.isContainer { trail.append(kind == .array ? .index(-1) : .key("")) }
        return false
    }

    private mutating func match(_ kind: Token.Kind) throws(Failure) {
        guard !hasFound else { throw Failure(message: "A key on the path to the array appears twice") }
        if matched == target.count {
            guard kind == .array else { throw Failure(message: "Expected an array but found \(kind.name)") }
            hasFound = true
        }
        guard kind.isContainer else { throw nothingFound("; the path ends at \(kind.name)") }
        matched += 1
        keysSeen = []
    }

    private func nothingFound(_ detail: String) -> Failure {
        Failure(message: "The document has nothing at '\(Wording.printable(target.pointer))'\(detail)")
    }
}
