import Glibc

/// Finds an object's values by key. Of repeated keys the last counts, as in JavaScript and Python.
///
/// A small object is searched where it lies, which allocates nothing. A large one gets a table.
struct MemberLookup {
    let tape: Tape
    let object: Int
    private let convertsKeys: Bool
    private var table: [ExactString: Int]?

    private static let largestSearched: Int = 64

    init(_ decoder: TapeDecoder) {
        (tape, object) = (decoder.tape, decoder.index)
        convertsKeys = !decoder.keepsKeys && !tape.options.keys.isUnchanged
        var needsTable: Bool =
            tape.entries[object].length > 2 * Self.largestSearched
            && tape.children(of: object).count { _ in true } > Self.largestSearched
        if convertsKeys, case .custom = tape.options.keys { needsTable = true }
        if needsTable { table = Dictionary(tape.children(of: object).map { (ExactString(name(of: $0)), $0) }) { $1 } }
    }

    /// Each key once, in order.
    var names: [String] {
        var seen: Set<ExactString> = []
        return tape.children(of: object).map(name).filter { seen.insert(ExactString($0)).inserted }
    }

    /// The index of the key's value.
    func find(_ name: String) -> Int? {
        if let table { return table[ExactString(name)] }
        var copy: String = name
        return copy.withUTF8 { wanted in
            var found: Int?
            for child in tape.children(of: object) {
                let key: TapeEntry = tape.entries[child &- 1]
                if key.kind == .string {
                    // Converting a key never lengthens it.
                    guard convertsKeys ? key.length &- 2 >= wanted.count : key.length &- 2 == wanted.count else {
                        continue
                    }
                    if matches(key, UnsafeRawBufferPointer(wanted)) { found = child }
                } else if self.name(of: child).utf8.elementsEqual(wanted) {
                    found = child
                }
            }
            return found
        }
    }

    @inline(__always)
    private func matches(_ entry: TapeEntry, _ wanted: UnsafeRawBufferPointer) -> Bool {
        let start: Int = entry.start &+ 1
        guard !wanted.isEmpty else { return entry.length == 2 }
        guard tape.bytes[start] | 0x20 == wanted[0] | 0x20 else { return false }
        let key: UnsafeRawBufferPointer = UnsafeRawBufferPointer(
            rebasing: tape.bytes[start..<start &+ entry.length &- 2])
        guard convertsKeys else {
            return memcmp(key.baseAddress.unsafelyUnwrapped, wanted.baseAddress.unsafelyUnwrapped, key.count) == 0
        }
        var rest: UnsafeRawBufferPointer.Iterator = wanted.makeIterator()
        return SnakeCase.camelCase(key) { $0 == rest.next() } && rest.next() == nil
    }

    private func name(of child: Int) -> String {
        convertsKeys ? tape.options.keys.apply(to: tape.key(of: child)) : tape.key(of: child)
    }
}
