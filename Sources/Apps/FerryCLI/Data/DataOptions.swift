import FerryPropertyList
import FoundationEssentials

/// The flags that `json`, `convert` and `xml` share.
extension Flag {
    static let compactJSON = Flag("compact", help: "Print JSON on one line")
    static let sortJSONKeys = Flag("sort-keys", help: "Sort the keys of the JSON that is printed")
    static let sourceEncoding = Flag(
        "encoding", value: .text("NAME"), help: "The source's encoding if it is not UTF-8, such as windows-1252")
    static let replaceInvalidBytes = Flag(
        "replace-invalid", help: "Read bytes that are invalid in the encoding as U+FFFD")

    /// The end of the advice for an encoding error. Replacing invalid bytes does not help if the encoding is unknown.
    static func replacementAdvice(for message: String) -> String {
        message.contains("is unknown") || message.contains("byte order mark") ? "" : ", or pass --replace-invalid"
    }
}

extension FerryJSONWriter {
    init(_ arguments: Arguments, isCompact: Bool = false, sink: @escaping (Data) async throws -> Void) {
        var encoder = FerryJSONEncoder()
        if !isCompact, !arguments[.compactJSON] { encoder.outputFormatting.insert(.prettyPrinted) }
        if arguments[.sortJSONKeys] { encoder.outputFormatting.insert(.sortedKeys) }
        self.init(encoder: encoder, sink: sink)
    }
}

extension Source {
    /// Runs `body`, and adds this source's name and a flag that would help to any error in the data.
    func explainingFaults(_ body: () async throws -> Void) async throws {
        do {
            try await body()
        } catch let error as FerryJSONError {
            throw fault(error, flag: error.code == .invalidEncoding ? .sourceEncoding : nil)
        } catch let error as FerryPropertyListError {
            let remedies: [String: Flag] = [
                FerryPropertyListValue.noNull: .dropNulls, FerryPropertyListValue.noInfinity: .taggedJSON,
            ]
            throw fault(error, flag: error.code == .invalidEncoding ? .sourceEncoding : remedies[error.message])
        }
    }

    private func fault(_ error: any Error, flag: Flag?) -> FerryCLI.Failure {
        let usage: String? = flag.map { [$0.spelling, $0.value?.placeholder].compactMap { $0 }.joined(separator: " ") }
        let other: String = flag == .sourceEncoding ? Flag.replacementAdvice(for: "\(error)") : ""
        return FerryCLI.Failure("\(name): \(error)", advice: usage.map { "Try \($0)\(other)" })
    }
}
