import Ferry
import FoundationEssentials

extension Flag {
    static let tus = Flag("tus", help: "Upload by tus 1.0 to this endpoint, and print the upload's URL")
    static let metadata = Flag("metadata", value: .text("KEY=VALUE"), help: "Add this to tus's Upload-Metadata")
    static let chunkSize = Flag(
        "chunk-size", value: .text("BYTES"), help: "Send at most this much in a request, if the server can resume")
}

extension FerryUploadOptions {
    /// - Parameter isResumable: Whether a file is sent over HTTP, as the flags for resuming need.
    init(_ arguments: Arguments, isResumable: Bool) throws {
        self.init()
        resumption = arguments[.tus] ? .tus : arguments[.resume] ? .automatic : .never
        chunkSize = try arguments.byteLimit(.chunkSize)
        trustsOtherOrigins = arguments[.locationTrusted]
        for pair in arguments.values(.metadata) {
            let key: Substring = pair.prefix { $0 != "=" }
            metadata[String(key)] = String(pair[key.endIndex...].dropFirst())
        }

        if !isResumable, resumption == .tus || chunkSize != nil {
            let flag: Flag = resumption == .tus ? .tus : .chunkSize
            throw Failure.usage("\(flag.spelling) needs a file, and an http or https URL")
        }
        if resumption == .tus, arguments.value(.request) ?? "POST" != "POST" {
            throw Failure.usage("--tus chooses its own methods", advice: "Leave out -X")
        }
        do {
            try validate()
        } catch {
            throw Failure.usage(error.message, advice: "See 'ferry upload --help'")
        }
    }
}
