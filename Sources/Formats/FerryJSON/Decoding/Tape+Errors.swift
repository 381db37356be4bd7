import FerryBytes

/// Inside `init(from:)`, errors are the `DecodingError`s that such code expects to catch. They cost time in proportion
/// to the depth alone, since `try?` discards many of them; the line and column are computed only for the error that
/// reaches the caller.
extension Tape {
    /// A step in a coding path that remembers its value's place on the tape.
    private struct Place: CodingKey {
        let stringValue: String
        var intValue: Int?
        var index: Int = 0
        var tape: ObjectIdentifier?

        init(stringValue: String) { self.stringValue = stringValue }

        init(intValue: Int) {
            self.stringValue = String(intValue)
            self.intValue = intValue
        }
    }

    func decodeRoot<Value: Decodable>(_ type: Value.Type) throws -> Value {
        do {
            return try decode(type, at: 0)
        } catch let error as DecodingError {
            throw located(error)
        }
    }

    func codingPath(to index: Int) -> [any CodingKey] {
        ancestry(of: index).map { index, step in
            var place: Place = step.intValue.map(Place.init) ?? Place(stringValue: step.stringValue)
            place.index = index
            place.tape = ObjectIdentifier(self)
            return place
        }
    }

    @inline(never)
    func mismatch(_ type: Any.Type, _ expected: String, at index: Int) -> DecodingError {
        let context: DecodingError.Context = context(
            "Expected \(expected) but found \(entries[index].kind.name)", at: index)
        return isNull(at: index) ? .valueNotFound(type, context) : .typeMismatch(type, context)
    }

    @inline(never)
    func corrupted(_ message: String, at index: Int) -> DecodingError { .dataCorrupted(context(message, at: index)) }

    func context(_ message: String, at index: Int) -> DecodingError.Context {
        DecodingError.Context(codingPath: codingPath(to: index), debugDescription: message)
    }

    private func located(_ error: DecodingError) -> FerryJSONError {
        var (message, keys): (String, [any CodingKey]) = ("\(error)", [])
        switch error {
        case .typeMismatch(_, let context), .valueNotFound(_, let context), .keyNotFound(_, let context),
            .dataCorrupted(let context):
            message = context.debugDescription
            keys = context.codingPath
        @unknown default:
            break
        }
        // A type's own error may add keys of its own to the path, or come from another decoder altogether.
        let index: Int = keys.reduce(0) { index, key in
            if let place = key as? Place, place.tape == ObjectIdentifier(self), place.index < entries.count {
                return place.index
            }
            return child(of: index, for: key) ?? index
        }
        return FerryJSONError(
            .mismatch, Wording.printable(message), at: position(of: index), path: path(to: index), cause: error)
    }

    private func child(of index: Int, for key: any CodingKey) -> Int? {
        switch entries[index].kind {
        case .object: MemberLookup(TapeDecoder(tape: self, index: index)).find(key.stringValue)
        case .array: children(of: index).enumerated().first { $0.offset == key.intValue }?.element
        default: nil
        }
    }
}
