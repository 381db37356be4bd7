import FoundationEssentials

@testable import FerryCore

/// The time for every check, so that a finding can be repeated.
let fixedDate = Date(timeIntervalSince1970: 1_800_000_000)
let fixedURL: URL = URL(string: "https://a.b.example.com/x/y?q") ?? URL(filePath: "/")

extension String {
    var bytes: [UInt8] { Array(utf8) }
}

extension [UInt8] {
    var text: String { String(decoding: self, as: UTF8.self) }

    var lines: [[UInt8]] { split(separator: 0x0A).map { Array($0) } }

    /// Cut at places that follow from the bytes. Each piece has its own allocation, so a read past it is seen.
    var pieces: [[UInt8]] {
        var state: UInt64 = reduce(1) { $0 &* 31 &+ UInt64($1) }
        func next(below bound: Int) -> Int {
            state = state &* 6_364_136_223_846_793_005 &+ 1
            return Int(state >> 33) % bound
        }
        let longest: Int = Swift.max(count / 64, 1 << next(below: 8))
        var (rest, pieces): (ArraySlice<UInt8>, [[UInt8]]) = (self[...], [])
        while !rest.isEmpty {
            let size: Int = 1 + next(below: longest)
            pieces.append(Array(rest.prefix(size)))
            rest = rest.dropFirst(size)
        }
        return pieces
    }

    /// What a codec could hand on as a field's value.
    var fieldValue: [UInt8] { map { $0 == 0 || $0 == 0x0A || $0 == 0x0D ? 0x20 : $0 } }
}

extension FerryHeaders {
    /// Each of `values` under each of `names`.
    init(naming names: [String], values: [[UInt8]]) {
        self.init()
        for name in names {
            for value in values { add(name, bytes: value) }
        }
    }

    mutating func add(_ name: String, bytes: [UInt8]) {
        name.bytes.withUnsafeBytes { name in
            bytes.fieldValue.withUnsafeBytes { appendChecked(name: name, value: $0.trimmingSpaces) }
        }
    }

    /// Names and values in turn, exactly as they are held.
    var rawParts: [[UInt8]] {
        var parts: [[UInt8]] = []
        forEachField { parts += [Array($0), Array($1)] }
        return parts
    }
}
