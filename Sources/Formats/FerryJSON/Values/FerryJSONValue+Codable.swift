extension FerryJSONValue: Codable {
    /// Decodes any value. Decoders other than Ferry's do not preserve key order, so their keys are sorted.
    public init(from decoder: any Decoder) throws {
        if let decoder = decoder as? TapeDecoder {
            self = try decoder.decode(Self.self)
        } else if let members = try? decoder.container(keyedBy: PathStep.self) {
            let keys: [PathStep] = members.allKeys.sorted { $0.stringValue < $1.stringValue }
            self = .object(FerryMembers(try keys.map { ($0.stringValue, try members.decode(Self.self, forKey: $0)) }))
        } else if (try? decoder.unkeyedContainer()) != nil {
            self = .array(try [FerryJSONValue](from: decoder))
        } else {
            let scalar: any SingleValueDecodingContainer = try decoder.singleValueContainer()
            self =
                try scalar.decodeNil()
                ? .null
                : (try? .bool(scalar.decode(Bool.self))) ?? (try? .string(scalar.decode(String.self)))
                    ?? .number(FerryJSONNumber(from: decoder))
        }
    }

    /// Encodes the value.
    public func encode(to encoder: any Encoder) throws {
        if let members = object, !(encoder is TreeEncoder) {
            var container: KeyedEncodingContainer<PathStep> = encoder.container(keyedBy: PathStep.self)
            for (key, value) in members { try container.encode(value, forKey: .key(key)) }
            return
        }
        var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
        switch self {
        case .null: try container.encodeNil()
        case .bool(let value): try container.encode(value)
        case .number(let value): try container.encode(value)
        case .string(let value): try container.encode(value)
        case .array(let elements): try container.encode(elements)
        case .object: try container.encode(self)
        }
    }
}

extension FerryJSONNumber: Codable {
    /// Decodes a number. From a decoder other than Ferry's, it has the digits of a 64-bit integer or a `Double`.
    public init(from decoder: any Decoder) throws {
        let container: any SingleValueDecodingContainer = try decoder.singleValueContainer()
        if decoder is TapeDecoder {
            self = try container.decode(Self.self)
        } else if let whole = (try? Int128(container.decode(Int64.self)))
            ?? (try? Int128(container.decode(UInt64.self)))
        {
            self.init(whole)
        } else if let number = FerryJSONNumber(try container.decode(Double.self)) {
            self = number
        } else {
            throw DecodingError.dataCorruptedError(in: container, debugDescription: "JSON has no NaN or infinity")
        }
    }

    /// Encodes the number. An encoder other than Ferry's gets a 64-bit integer or a `Double`.
    public func encode(to encoder: any Encoder) throws {
        var container: any SingleValueEncodingContainer = encoder.singleValueContainer()
        if encoder is TreeEncoder {
            try container.encode(self)
        } else if let whole = integer(Int64.self) {
            try container.encode(whole)
        } else if let whole = integer(UInt64.self) {
            try container.encode(whole)
        } else if let double {
            try container.encode(double)
        } else {
            let reason: String = "The number is too large for this encoder"
            throw EncodingError.invalidValue(self, .init(codingPath: encoder.codingPath, debugDescription: reason))
        }
    }
}
