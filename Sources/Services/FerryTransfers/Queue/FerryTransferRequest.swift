import Ferry
import FoundationEssentials

/// A download or an upload to put in a ``FerryTransferQueue``, and when it may run.
///
/// ```swift
/// var episode = FerryTransferRequest.download(from: url, to: file)
/// episode.group = "podcasts"
/// episode.isDiscretionary = true
/// try await queue.add(episode)
/// ```
///
/// It is stored, and may run in another process, so it can hold no closure. A hook, a trust handler, and the request's
/// `trailers`, `informationalHandler` and `values` are refused.
public struct FerryTransferRequest: Sendable {
    /// What to send, without a body. Its credential, timeouts, `decompressesResponse`, and redirect, retry and
    /// network policies all hold.
    ///
    /// Without a retry policy it is tried 10 more times, after 1 second at first and at most 10 minutes.
    public var request: FerryRequest

    /// How a download is checked, paced and put in place. It is always resumable, and has its rate limit to itself.
    public var options: FerryDownloadOptions = FerryDownloadOptions()

    /// How an upload is resumed. The queue keeps its resume data, so `resumeFolder` is not used.
    public var uploadOptions: FerryUploadOptions = FerryUploadOptions()
    /// Whom to trust, and which certificate to show.
    public var tls: FerryTLSConfiguration = FerryTLSConfiguration()

    /// The proxies. By default those in the environment of the process that adds the transfer.
    public var proxies: FerryProxyConfiguration?

    /// Which addresses may be connected to. One with a custom rule cannot be stored, and is refused.
    public var addressPolicy: FerryAddressPolicy = .unrestricted

    /// Hosts and ports whose connections go somewhere else.
    public var hostOverrides: [FerryHostOverride] = []

    /// The only version of IP to connect with; nil for either.
    public var addressFamily: FerryAddressFamily?

    /// A higher one starts first, and equals in the order that they were added. It stops none that is running.
    public var priority: Int = 0

    /// A name under which transfers are listed, and their progress summed.
    public var group: String?

    /// Your own name for it, such as an episode's identifier, by which to know it at a later launch.
    public var label: String?

    /// It does not start before this.
    public var earliestStart: Date?

    /// How long after each run a download runs again, at least a second. The file is replaced only when it has changed.
    ///
    /// In a folder, the file keeps the name that its first run gave it.
    public var repeatInterval: Duration?

    /// Whether it runs only on an unmetered network and mains power.
    public var isDiscretionary: Bool = false

    /// The command acknowledges nothing, so its completions would pile up.
    package var leavesCompletions: Bool = true

    let kind: Job.Kind
    let file: URL

    /// Saves what is at a URL to a file, as ``download(for:to:)`` does.
    public static func download(from url: URL, to file: URL) -> Self { download(for: FerryRequest(url: url), to: file) }

    /// Saves what is at a URL in a folder, as ``download(for:into:)`` does.
    public static func download(from url: URL, into folder: URL) -> Self {
        download(for: FerryRequest(url: url), into: folder)
    }

    /// Saves the response to a file, which appears or is replaced only when it is whole and checked.
    public static func download(for request: FerryRequest, to file: URL) -> Self {
        Self(request: request, kind: .download, file: file)
    }

    /// Saves the response in a folder, under the name that the server suggests.
    public static func download(for request: FerryRequest, into folder: URL) -> Self {
        Self(request: request, kind: .downloadIntoFolder, file: folder)
    }

    /// Sends a file, as it is when its turn comes. A request whose method is GET is sent with PUT.
    ///
    /// It is resumed if the server offers that, or if ``uploadOptions`` choose tus.
    public static func upload(for request: FerryRequest, fromFile file: URL) -> Self {
        var request: FerryRequest = request
        if request.method == .get { request.method = .put }
        return Self(request: request, kind: .upload, file: file)
    }
}
