import FerryJSON

extension Command {
    static var json: Command {
        Command(
            name: "json", summary: "Check and print JSON, or stream the elements of an array", operands: ["SOURCE"],
            details: [
                """
                SOURCE is a path, a URL, or - for standard input. Keys keep their order and numbers their digits. \
                With --each or --lines, values are printed one a line as they arrive, in flat memory.
                """
            ],
            examples: [
                "ferry json package.json",
                "ferry json --each /results https://example.com/search.json",
                "ferry json --each '' - < array.json",
            ],
            flagGroups: [FlagGroup("JSON", [.eachOfArray, .jsonLines, .compactJSON, .sortJSONKeys, .sourceEncoding])]
                + Loader.sourceFlags,
            action: printJSON)
    }

    private static func printJSON(_ arguments: Arguments) async throws {
        let pointer: String? = arguments.value(.eachOfArray)
        guard pointer == nil || !arguments[.jsonLines] else { throw Failure.usage("Give --each or --lines, not both") }
        do {
            // A mistyped pointer should not cost a request.
            _ = try FerryJSONValue.null.value(at: pointer ?? "")
        } catch {
            throw Failure.usage("\(error)")
        }
        let source: Source = try await Source(arguments.operands[0], arguments: arguments)
        let (decoder, charset): (FerryJSONDecoder, String?) = (
            FerryJSONDecoder(), arguments.value(.sourceEncoding) ?? source.charset
        )
        let isStream: Bool = pointer != nil || arguments[.jsonLines]
        var writer: FerryJSONWriter = FerryJSONWriter(arguments, isCompact: isStream) { try Output.standard.write($0) }
        try await source.explainingFaults {
            guard isStream else {
                try await writer.write(decoder.decode(FerryJSONValue.self, from: source, charset: charset))
                return try await writer.flush()
            }
            let values: FerryJSONDecoder.Values<FerryJSONValue, Source> =
                pointer.map { decoder.elements(of: FerryJSONValue.self, at: $0, from: source, charset: charset) }
                ?? decoder.lines(of: FerryJSONValue.self, from: source, charset: charset)
            for try await value in values {
                try await writer.write(value)
                try await writer.flush()
            }
        }
    }
}

extension Flag {
    fileprivate static let eachOfArray: Flag = Flag(
        "each", value: .text("POINTER"), help: "Stream the array at a JSON Pointer, such as /items; '' is the root")
    fileprivate static let jsonLines: Flag = Flag("lines", help: "Read JSON Lines: a value on each line")
}
