import FerryPropertyList
import FoundationEssentials

extension Command {
    static var convert: Command {
        Command(
            name: "convert", summary: "Convert between JSON and property lists", operands: ["SOURCE"],
            details: [
                """
                SOURCE is a path, a URL, or - for standard input. It may hold JSON, or an XML, binary or OpenStep \
                property list. In JSON, a date becomes an RFC 3339 string and data becomes Base64. They \
                convert back only with --tagged. A property list has no null.
                """
            ],
            examples: [
                "ferry convert Info.plist --to json",
                "ferry convert settings.json --to binary-plist -o settings.plist",
            ],
            flagGroups: [
                FlagGroup(
                    "Conversion",
                    [
                        .targetFormat, .convertedFile, .taggedJSON, .dropNulls, .compactJSON, .sortJSONKeys,
                        .sourceEncoding, .replaceInvalidBytes,
                    ])
            ] + Loader.sourceFlags,
            action: { try await Conversion($0).run() })
    }
}

extension Flag {
    fileprivate static let targetFormat = Flag(
        "to", value: .choice(Conversion.Target.allCases.map(\.rawValue)), help: "The format to write")
    fileprivate static let convertedFile = Flag(
        "output", "o", value: .file, help: "Write to FILE, which is replaced only when complete")
    static let taggedJSON = Flag(
        "tagged", help: #"Write and read dates and data in JSON as {"$date": …} and {"$data": …}"#)
    static let dropNulls = Flag("drop-nulls", help: "Leave JSON's nulls out of a property list")
}

/// One run of `ferry convert`.
private struct Conversion {
    enum Target: String, CaseIterable {
        case json
        case xml = "xml-plist"
        case binary = "binary-plist"
    }

    private let arguments: Arguments
    private let target: Target
    private var options: FerryPropertyListValue.JSONOptions = []

    init(_ arguments: Arguments) throws {
        let choices: String = "json, xml-plist or binary-plist"
        guard let target = try arguments.value(.targetFormat, expecting: choices, Target.init) else {
            throw Failure.usage("--to is required", advice: "It takes \(choices)")
        }
        self.arguments = arguments
        self.target = target
        if arguments[.taggedJSON] { options.insert(.tagged) }
        if arguments[.dropNulls] { options.insert(.dropNulls) }
    }

    func run() async throws {
        let source = try await Source(arguments.operands[0], arguments: arguments)
        let data: Data = try await source.data(upTo: FerryPropertyListValue.defaultMaximumBytes)
        let sink: Sink =
            try arguments.value(.convertedFile).map(Sink.init(path:))
            ?? Sink(.standard, refusesBinary: Output.standard.isTerminal)
        defer { sink.discard() }
        try await source.explainingFaults {
            let document = try DetectedDocument(
                parsing: data, charset: arguments.value(.sourceEncoding) ?? source.charset,
                replacingInvalidBytes: arguments[.replaceInvalidBytes])
            guard target == .json else {
                return try sink.write(document.list(options: options).serialized(as: target == .xml ? .xml : .binary))
            }
            var writer = FerryJSONWriter(arguments) { try sink.write($0) }
            try await writer.write(document.json(options: options))
            try await writer.finish()
        }
        try sink.commit()
    }
}
