import CFerryFuzzer
import FerryJSON

/// libFuzzer calls this for each new input. Changing bytes seldom leaves JSON well formed; changing a value does.
@_cdecl("LLVMFuzzerCustomMutator")
public func mutate(_ start: UnsafeMutablePointer<UInt8>, size: Int, capacity: Int, seed: UInt32) -> Int {
    guard Main.chosen?.mutatesAsJSON == true, seed % 4 != 0,
        let value = try? FerryJSONValue(parsing: Array(UnsafeBufferPointer(start: start, count: size))),
        case let bytes = value.mutated().description.bytes, bytes.count <= capacity
    else { return LLVMFuzzerMutate(start, size, capacity) }
    start.update(from: bytes, count: bytes.count)
    return bytes.count
}

extension FerryJSONValue {
    private static let extremes: [FerryJSONValue] = """
        0 1 -1 2 0.5 64 65536 2147483648 4294967295 9223372036854775807 9223372036854775806 -9223372036854775808 \
        170141183460469231731687303715884105727 1.7e308 -1.7e308 1e19 5e-324
        """.split(separator: " ").compactMap { FerryJSONNumber(String($0)).map(FerryJSONValue.number) }

    /// The value with one of its parts changed, repeated or left out.
    fileprivate func mutated() -> FerryJSONValue {
        switch self {
        case .null: return self
        case .bool(let value): return .bool(!value)
        case .number: return Self.extremes.randomElement() ?? self
        case .string(let text):
            var bytes: [UInt8] = text.bytes + Array(repeating: 0, count: 64)
            let size: Int = LLVMFuzzerMutate(&bytes, text.utf8.count, text.utf8.count + 64)
            return .string(Array(bytes.prefix(size)).text)
        case .array(let elements): return .array(Self.changingOne(of: elements) { $0.mutated() })
        case .object(let members):
            return .object(FerryMembers(Self.changingOne(of: Array(members)) { ($0.key, $0.value.mutated()) }))
        }
    }

    private static func changingOne<Part>(of parts: [Part], _ change: (Part) -> Part) -> [Part] {
        guard let index = parts.indices.randomElement() else { return parts }
        var parts: [Part] = parts
        switch Int.random(in: 0..<20) {
        case 0: parts.remove(at: index)
        case 1: parts.append(change(parts[index]))
        default: parts[index] = change(parts[index])
        }
        return parts
    }
}
