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
/// It is stored and may run in another process, so it cannot hold closures. The queue rejects a retry hook, a trust
/// handler, and the request's `trailers`, `informationalHandler` and `values`. A cookie that a server sets lasts for
/// one attempt and its redirects, and never reaches another transfer.
public struct FerryTransferRequest: Sendable {
    /// The request, without a body. Its credential, timeouts, `decompressesResponse`, and redirect, retry and network
    /// policies all apply. A total timeout applies to each attempt, and excludes the time that a download waits for a
    /// connection slot or a file name.
    ///
    /// Without a retry policy, it is retried 10 times, with backoff from 1 second to 10 minutes.
    ///
    /// That policy honours a `Retry-After` of up to a day. An attempt that makes progress resets the count, unless it
    /// hit its total timeout. Backoff survives a restart and occupies no slot.
    public var request: FerryRequest

    /// The options for a download. It is always resumable, and its rate limit is not shared with other downloads.
    public var options = FerryDownloadOptions()

    /// How an upload is resumed. The queue keeps its resume data, so `resumeFolder` is not used.
    public var uploadOptions = FerryUploadOptions()
    /// The trusted roots, pins and client certificate.
    public var tls = FerryTLSConfiguration()

    /// The proxies. By default those in the environment of the process that adds the transfer.
    public var proxies: FerryProxyConfiguration?

    /// Which addresses may be connected to. One with a custom rule cannot be stored, and is refused.
    public var addressPolicy: FerryAddressPolicy = .unrestricted

    /// Overrides that send connections for some hosts and ports to other addresses.
    public var hostOverrides: [FerryHostOverride] = []

    /// The only version of IP to connect with; nil for either.
    public var addressFamily: FerryAddressFamily?

    /// Higher priorities start first, and equal ones in the order they were added. Running transfers are not preempted.
    public var priority: Int = 0

    /// A name under which transfers are listed, and their progress summed.
    public var group: String?

    /// Your own identifier, such as an episode ID, for recognizing the transfer at a later launch.
    public var label: String?

    /// The earliest time at which it may start.
    public var earliestStart: Date?

    /// The delay from the end of one run of a download to the next, at least a second. The file is replaced only if it
    /// has changed.
    ///
    /// In a folder, the file keeps the name from its first run, so that the server cannot target another file later.
    public var repeatInterval: Duration?

    /// Whether it runs only on an unmetered network and mains power.
    ///
    /// While such a transfer is queued, Ferry polls `/sys/class/power_supply` every 30 seconds. A machine without a
    /// battery counts as being on mains power.
    ///
    /// It stops when the network becomes metered or the charger is unplugged, and resumes later. A running request that
    /// is not safe to repeat, such as a POST, is not stopped for power, but fails if the network becomes metered.
    public var isDiscretionary: Bool = false

    /// Whether to record completions. The CLI turns this off where nothing would acknowledge them.
    package var leavesCompletions: Bool = true

    let kind: Job.Kind
    let file: URL

    /// Downloads a URL to a file, as ``download(for:to:)`` does.
    public static func download(from url: URL, to file: URL) -> Self { download(for: FerryRequest(url: url), to: file) }

    /// Downloads a URL into a folder, as ``download(for:into:)`` does.
    public static func download(from url: URL, into folder: URL) -> Self {
        download(for: FerryRequest(url: url), into: folder)
    }

    /// Saves the response to a file, which is created or replaced only once it is complete and verified.
    ///
    /// Two transfers to the same destination run one after the other.
    public static func download(for request: FerryRequest, to file: URL) -> Self {
        Self(request: request, kind: .download, file: file)
    }

    /// Saves the response in a folder, under the name that the server suggests.
    public static func download(for request: FerryRequest, into folder: URL) -> Self {
        Self(request: request, kind: .downloadIntoFolder, file: folder)
    }

    /// Uploads a file, which is read when the transfer starts. A GET request is sent as a PUT.
    ///
    /// It is resumed if the server offers that, or if ``uploadOptions`` choose tus.
    public static func upload(for request: FerryRequest, fromFile file: URL) -> Self {
        var request: FerryRequest = request
        if request.method == .get { request.method = .put }
        return Self(request: request, kind: .upload, file: file)
    }
}
