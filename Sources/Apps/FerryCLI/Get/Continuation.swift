import Ferry
import Glibc

extension Flag {
    static let continueAt = Flag(
        "continue-at", "C", value: .text("OFFSET"),
        help: "Resume at this byte offset, or with - at the end of the output file")
}

/// What `-C` asks of one URL.
enum Continuation {
    /// Resume the file at this path. The file is kept however the run ends.
    case file(String)
    /// The content from this byte on goes to a stream or a new file.
    case offset(Int64)

    /// Rejects flags that would mix other bytes into the file, or discard its content.
    static func check(_ arguments: Arguments) throws(Failure) {
        guard let text = arguments.value(.continueAt) else { return }
        guard text == "-" || Int64(text) ?? -1 >= 0 else {
            throw .usage("--continue-at takes - or a number of bytes, not \(text.quoted)")
        }
        let rivals: [Flag] =
            [.range, .remoteHeaderName, .removeOnError, .skipExisting, .events] + (text == "-" ? [] : [.uploadFile])
        if let name = rivals.first(where: { arguments[$0] })?.spelling
            ?? (arguments.forbidsClobbering ? "--no-clobber" : nil)
        {
            throw .usage("--continue-at cannot be used with \(name)")
        }
    }

    /// Nil where there is nothing to continue.
    ///
    /// - Parameter path: The regular file that the content goes to.
    init?(_ arguments: Arguments, for request: FerryRequest, to path: String?) throws(Failure) {
        guard let text = arguments.value(.continueAt), !request.isUpload, request.method != .head else { return nil }
        let offset: Int64? = Int64(text)
        guard offset != 0, offset != nil || path != nil else { return nil }
        guard request.method == .get, request.body == nil, !request.isForWebSocket, !request.headers.contains("range")
        else {
            throw .usage("--continue-at is for a GET of a whole file")
        }
        guard path == nil || !arguments.includesHead else {
            throw .usage(
                "--continue-at cannot continue a file that includes response headers", advice: "Use -D instead of -i")
        }

        let size = Int64(path.flatMap { fileStatus(at: $0, followingLinks: true) }?.st_size ?? 0)
        if let path, offset == nil || offset == size {
            self = .file(path)
        } else if let path, size > 0 {
            throw Failure(
                "\(path.quoted) has \(size) bytes, not \(text)", advice: "To resume from its end, use -C -",
                status: .rangeRefused)
        } else {
            self = .offset(offset ?? 0)
        }
    }
}

extension Failure {
    static func rangeRefused(by response: FerryResponse<some Any>) -> Failure {
        Failure(
            "The server answered \(response.status), and did not send the rest of the file",
            advice: "Download it from the start, without -C", status: .rangeRefused)
    }
}
