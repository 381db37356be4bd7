import Ferry
import FerryJSON
import Glibc

extension Command {
    static var json: Command {
        Command(
            name: "json", summary: "Check and print JSON, or stream the elements of an array", operands: ["[SOURCE]"],
            details: [
                """
                SOURCE is a path or a URL. Without one, or with -, standard input is read. Keys keep their order and \
                numbers their digits. With --each or --lines, values are printed one per line as they arrive, in \
                constant memory, and --pointer picks from each of them.
                """
            ],
            examples: [
                "ferry json package.json",
                "ferry json --pointer /version package.json",
                "ferry json --each /results https://example.com/search.json",
                "ferry json --each '' < array.json",
            ],
            flagGroups: [
                FlagGroup(
                    "JSON",
                    [
                        .jsonPointer, .eachOfArray, .jsonLines, .compactJSON, .sortJSONKeys, .sourceEncoding,
                        .replaceInvalidBytes,
                    ])
            ]
                + Loader.sourceFlags,
            action: printJSON)
    }

    private static func printJSON(_ arguments: Arguments) async throws {
        let pointer: String? = arguments.value(.eachOfArray)
        guard pointer == nil || !arguments[.jsonLines] else { throw Failure.usage("Give --each or --lines, not both") }
        do {
            // Validate the pointers before making a request.
            _ = try FerryJSONValue.null.value(at: pointer ?? "")
            _ = try FerryJSONValue.null.value(at: arguments.value(.jsonPointer) ?? "")
        } catch {
            throw Failure.usage("\(error)")
        }
        guard !arguments.operands.isEmpty || isatty(STDIN_FILENO) == 0 else {
            throw Failure.usage("SOURCE is missing", advice: "Name a file or a URL, or pipe JSON in")
        }
        let source = try await Source(arguments.operands.first ?? "-", arguments: arguments)
        let charset: String? = arguments.value(.sourceEncoding) ?? source.charset
        var decoder = FerryJSONDecoder()
        decoder.replacesInvalidBytes = arguments[.replaceInvalidBytes]
        func picked(from value: FerryJSONValue, place: String = "") throws -> FerryJSONValue {
            let path: String = arguments.value(.jsonPointer) ?? ""
            guard let found = try value.value(at: path) else {
                throw Failure("\(source.name): There is no value at \(path.quoted)\(place)")
            }
            return found
        }
        let isStream: Bool = pointer != nil || arguments[.jsonLines]
        var writer = FerryJSONWriter(arguments, isCompact: isStream) { try Output.standard.write($0) }
        try await source.explainingFaults {
            guard isStream else {
                try await writer.write(
                    picked(from: decoder.decode(FerryJSONValue.self, from: source, charset: charset)))
                return try await writer.flush()
            }
            let values: FerryJSONDecoder.Values<FerryJSONValue, Source> =
                pointer.map { decoder.elements(of: FerryJSONValue.self, at: $0, from: source, charset: charset) }
                ?? decoder.lines(of: FerryJSONValue.self, from: source, charset: charset)
            var count: Int = 0
            for try await value in values {
                count += 1
                try await writer.write(picked(from: value, place: " in record \(count)"))
                try await writer.flush()
            }
        }
    }
}

extension Flag {
    fileprivate static let jsonPointer = Flag(
        "pointer", value: .text("POINTER"), help: "Print only the value at a JSON Pointer, such as /items/0/id")
    fileprivate static let eachOfArray = Flag(
        "each", value: .text("POINTER"), help: "Stream the array at a JSON Pointer, such as /items; '' is the root")
    fileprivate static let jsonLines = Flag("lines", help: "Read JSON Lines: a value on each line")
}
