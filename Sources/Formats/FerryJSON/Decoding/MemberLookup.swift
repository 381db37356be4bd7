import FerryPlatform

/// Finds an object's values by key. If a key is repeated, the last one wins, as in JavaScript and Python.
///
/// A small object is searched in place, which allocates nothing. A large one gets a table.
struct MemberLookup {
    let tape: Tape
    let object: Int
    private let convertsKeys: Bool
    private var table: [ExactString: Int]?

    private var digest = Digest()

    /// For the commonest objects, a byte of each key's hash and each value's distance from the object. It saves
    /// walking the members for every key.
    private struct Digest {
        var hashes: SIMD16<UInt8> = .zero
        var distances: SIMD16<UInt8> = .zero
        /// Zero if the object has no digest.
        var count: Int = 0

        init() {}

        @inline(__always)
        init?(of object: Int, on tape: Tape) {
            guard tape.entries[object].length <= UInt8.max else { return nil }
            for child in tape.children(of: object) {
                guard count < hashes.scalarCount, tape.entries[child &- 1].kind == .string else { return nil }
                hashes[count] = Self.hash(of: tape.plainKey(of: child))
                distances[count] = UInt8(truncatingIfNeeded: child &- object)
                count &+= 1
            }
        }

        @inline(__always)
        static func hash(of key: UnsafeRawBufferPointer) -> UInt8 {
            key.isEmpty ? 0 : key[0] &+ key[key.count &- 1] &* 7 &+ UInt8(truncatingIfNeeded: key.count) &* 37
        }
    }

    private static let largestSearched: Int = 64

    init(_ decoder: TapeDecoder) {
        tape = decoder.tape
        object = decoder.index
        convertsKeys = !decoder.keepsKeys && !tape.options.keys.isUnchanged
        if !convertsKeys, let digest = Digest(of: object, on: tape) {
            self.digest = digest
            return
        }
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
        var name: String = name
        return name.withUTF8 { bytes in
            let wanted = UnsafeRawBufferPointer(bytes)
            guard digest.count > 0 else { return search(for: wanted) }
            let hash: UInt8 = Digest.hash(of: wanted)
            for place in (0..<digest.count).reversed() where digest.hashes[place] == hash {
                let child: Int = object &+ Int(digest.distances[place])
                if Self.isSame(tape.plainKey(of: child), wanted) { return child }
            }
            return nil
        }
    }

    @inline(never)
    private func search(for wanted: UnsafeRawBufferPointer) -> Int? {
        var found: Int?
        for child in tape.children(of: object) {
            if tape.entries[child &- 1].kind == .escapedString {
                if name(of: child).utf8.elementsEqual(wanted) { found = child }
            } else if convertsKeys
                ? Self.converts(tape.plainKey(of: child), to: wanted) : Self.isSame(tape.plainKey(of: child), wanted)
            {
                found = child
            }
        }
        return found
    }

    @inline(__always)
    private static func isSame(_ key: UnsafeRawBufferPointer, _ wanted: UnsafeRawBufferPointer) -> Bool {
        guard key.count == wanted.count, let a = key.baseAddress, let b = wanted.baseAddress else { return false }
        return memcmp(a, b, key.count) == 0
    }

    @inline(__always)
    private static func converts(_ key: UnsafeRawBufferPointer, to wanted: UnsafeRawBufferPointer) -> Bool {
        // Converting a key never lengthens it, and changes at most the case of its first byte.
        guard key.count >= wanted.count, wanted.isEmpty || key[0] | 0x20 == wanted[0] | 0x20 else { return false }
        var rest: UnsafeRawBufferPointer.Iterator = wanted.makeIterator()
        return SnakeCase.camelCase(key) { $0 == rest.next() } && rest.next() == nil
    }

    private func name(of child: Int) -> String {
        convertsKeys ? tape.options.keys.apply(to: tape.key(of: child)) : tape.key(of: child)
    }
}
