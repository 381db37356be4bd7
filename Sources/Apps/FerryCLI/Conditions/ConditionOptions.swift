import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let timeCondition = Flag(
        "time-cond", "z", value: .text("DATE|FILE"),
        help: "Fetch only if modified since this date or file's time. A leading - inverts the test")
    static let etagCompare = Flag(
        "etag-compare", value: .file, help: "Fetch only if the ETag differs from that in FILE")
    static let etagSave = Flag("etag-save", value: .file, help: "Write the ETag to FILE after a successful transfer")
}

/// Conditional requests.
struct ConditionOptions: LoadOptions {
    static let flags = FlagGroup("Conditions", [.timeCondition, .etagCompare, .etagSave])

    private var time: TimeCondition?
    private var entityTag: String?

    init(_ arguments: Arguments) throws {
        if let use = arguments.uses(of: .etagCompare, .etagSave).first,
            arguments.addresses.count > 1 || arguments[.inputFile]
        {
            throw Failure.usage("\(use.flag.spelling) is for one URL", advice: "Run the command once for each URL")
        }
        if let text = arguments.value(.timeCondition) {
            time = TimeCondition(text)
            if time == nil { Console.shared.warn("\(text.quoted) is neither a date nor a file, so -z has no effect") }
        }
        if let path = arguments.value(.etagSave) {
            // Check that the file is writable before downloading anything.
            arguments.createFolders(for: path)
            try Sink(path: path).discard()
        }
        if let path = arguments.value(.etagCompare) {
            let saved: Data =
                fileStatus(at: path) == nil ? Data() : try OpenFile(reading: path).readToEnd(limit: 64 << 10)
            let tag: String = saved.filter { $0 != 0x0A && $0 != 0x0D }.withUnsafeBytes { String(fieldBytes: $0) }
            entityTag = tag.isEmpty ? "\"\"" : tag
        }
    }

    func configure(_ configuration: inout FerrySession.Configuration) {
        if let time { configuration.middleware.append(time) }
    }

    func prepare(_ request: inout FerryRequest) throws {
        if let entityTag { try request.headers.append("If-None-Match", entityTag) }
        if let time, !request.headers.contains(time.field) {
            request.headers[time.field] = HTTPDate.text(for: time.date)
        }
    }
}

extension Arguments {
    /// Implements `--etag-save`. Call it only once the content is in place: an ETag saved for a load that then fails
    /// would stop the next run from loading anything.
    func saveEntityTag(of response: FerryResponse<some Any>) throws {
        guard let path = value(.etagSave) else { return }
        let tag: String? = response.status.code < 400 ? response.headers["etag"] : nil
        if response.status == 304, tag == nil || !response.request.headers.contains("if-none-match") { return }
        createFolders(for: path)
        let sink = try Sink(path: path)
        try sink.write(Data((tag.map { $0.terminalSafe + "\n" } ?? "").utf8))
        try sink.commit()
    }
}
