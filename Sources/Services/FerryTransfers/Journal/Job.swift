import Ferry
import FerryReachability
import FoundationEssentials

/// Everything needed to build a transfer's request. It may hold secrets, and is never shown.
struct Job: Sendable, Codable {
    enum Kind: String, Sendable, Codable {
        case download, downloadIntoFolder, upload
    }

    private struct Field: Codable {
        let name: String
        let value: String
    }

    private struct Retries: Codable {
        let limit: Int
        let initialDelay: Double
        let maximumDelay: Double
        let maximumRetryAfter: Double
        let jitter: Double
        let statuses: Set<Int>
        let codes: [String]
        let timeLimit: Double?
    }

    private struct UploadOptions: Codable {
        let resumption: String
        let metadata: [String: String]
        let chunkSize: Int?
    }

    private static let harmlessFields: Set<String> = [
        "accept", "accept-encoding", "accept-language", "content-type", "user-agent",
    ]

    let url: URL
    /// The URL as it was written, if `url` has had to escape some of it.
    private let spelling: String?
    let connection: StoredConnection
    private let method: String
    private var headers: [Field]
    private var credential: StoredCredential?
    private let connectTimeout: Double?
    private let idleTimeout: Double?
    private let totalTimeout: Double?
    /// Nil if redirects are not followed.
    private let redirectLimit: Int?
    private let redirectPermissions: Int?
    /// Nil for the default.
    private let passwordPolicy: String?
    private let retries: Retries?
    private let sha256: String?
    private let mediaType: String?
    private let connections: Int
    private let bytesPerSecond: Int?
    private let onlyIfChanged: Bool
    private let existingFile: String
    private let decompresses: Bool?
    /// Nil in a job of version 1, which always replaces it.
    private let replacesDestination: Bool?
    private let continuesDestination: Bool?
    private let usesRemoteTime: Bool?
    /// The umask of the process that added the transfer.
    private let umask: UInt32?
    /// Nil for the defaults.
    private let upload: UploadOptions?

    init(_ transfer: FerryTransferRequest, proxies: FerryProxyConfiguration, umask: UInt32?) {
        let (request, options): (FerryRequest, FerryDownloadOptions) = (transfer.request, transfer.options)
        url = request.url.absoluteURL
        spelling = request.url.spelling == url.absoluteString ? nil : request.url.spelling
        method = request.method.rawValue
        connection = StoredConnection(transfer, proxies: proxies)
        headers = request.headers.map { Field(name: $0.name, value: $0.value) }
        credential = request.credential.map(StoredCredential.init)
        connectTimeout = request.timeouts.connect?.storedSeconds
        idleTimeout = request.timeouts.idle?.storedSeconds
        totalTimeout = request.timeouts.total?.storedSeconds
        redirectLimit = (request.redirectPolicy ?? .follow()).limit
        redirectPermissions = request.redirectPolicy.flatMap { $0.permissions.isEmpty ? nil : $0.permissions.rawValue }
        passwordPolicy = request.passwordPolicy == .preemptive ? nil : request.passwordPolicy?.description
        retries = request.retryPolicy.map {
            Retries(
                limit: $0.limit, initialDelay: $0.initialDelay.storedSeconds,
                maximumDelay: $0.maximumDelay.storedSeconds,
                maximumRetryAfter: $0.maximumRetryAfter.storedSeconds, jitter: $0.jitter, statuses: $0.statusCodes,
                codes: $0.errorCodes.map(\.rawValue), timeLimit: $0.timeLimit?.storedSeconds)
        }
        sha256 = options.sha256
        mediaType = options.expectedMediaType
        connections = options.connections
        bytesPerSecond = options.rateLimit?.bytesPerSecond
        onlyIfChanged = options.replacesOnlyIfChanged || transfer.repeatInterval != nil
        existingFile = options.existingFile.rawValue
        decompresses = request.decompressesResponse
        replacesDestination = options.replacesDestination
        continuesDestination = options.continuesDestination ? true : nil
        usesRemoteTime = options.usesRemoteTime ? true : nil
        self.umask = umask
        let wanted: FerryUploadOptions = transfer.uploadOptions
        upload =
            transfer.kind != .upload || (wanted.resumption == .automatic && wanted.chunkSize == nil)
            ? nil
            : UploadOptions(
                resumption: wanted.resumption.rawValue, metadata: wanted.metadata, chunkSize: wanted.chunkSize)
    }

    /// Any query, unknown header or metadata may be a credential.
    var mayHoldSecret: Bool {
        credential != nil || connection.holdsSecret || url.user() != nil || url.password() != nil || url.query() != nil
            || url.fragment() != nil || headers.contains { !Self.harmlessFields.contains($0.name.lowercased()) }
            || upload?.metadata.isEmpty == false
    }

    var options: FerryDownloadOptions {
        var options = FerryDownloadOptions()
        options.sha256 = sha256
        options.expectedMediaType = mediaType
        options.connections = connections
        options.isResumable = true
        options.replacesOnlyIfChanged = onlyIfChanged
        options.rateLimit = bytesPerSecond.map(FerryRateLimit.init)
        options.existingFile = FerryDownloadOptions.ExistingFile(rawValue: existingFile)
        options.replacesDestination = replacesDestination ?? true
        options.umask = umask ?? 0
        options.continuesDestination = continuesDestination ?? false
        options.usesRemoteTime = usesRemoteTime ?? false
        return options
    }

    var uploadOptions: FerryUploadOptions {
        var options = FerryUploadOptions()
        guard let upload else { return options }
        options.resumption = FerryUploadOptions.Resumption(rawValue: upload.resumption)
        options.metadata = upload.metadata
        options.chunkSize = upload.chunkSize
        return options
    }

    /// For the queue to apply, between attempts.
    var retryPolicy: FerryRetryPolicy {
        guard let retries else { return .transfers }
        var policy: FerryRetryPolicy = .transient(limit: retries.limit)
        policy.initialDelay = Duration(storedSeconds: retries.initialDelay)
        policy.maximumDelay = Duration(storedSeconds: retries.maximumDelay)
        policy.maximumRetryAfter = Duration(storedSeconds: retries.maximumRetryAfter)
        policy.jitter = retries.jitter
        policy.statusCodes = retries.statuses
        policy.errorCodes = Set(retries.codes.map(FerryError.Code.init))
        policy.timeLimit = retries.timeLimit.map(Duration.init(storedSeconds:))
        return policy
    }

    func request(needing needs: Conditions) -> FerryRequest {
        let url: URL = spelling.flatMap { URL(lenient: $0.utf8) } ?? url
        var request = FerryRequest(url: url, method: FerryMethod(rawValue: method))
        for field in headers { request.headers.add(field.name, field.value) }
        request.credential = credential?.credential
        request.decompressesResponse = decompresses
        // Transfers share a session, so isolate cookies to keep one transfer from using another's login.
        request.cookieHandler = IsolatedCookies()
        request.timeouts = FerryTimeouts(
            connect: connectTimeout.map(Duration.init(storedSeconds:)),
            idle: idleTimeout.map(Duration.init(storedSeconds:)),
            total: totalTimeout.map(Duration.init(storedSeconds:)))
        let permissions = FerryRedirectPolicy.Permissions(rawValue: redirectPermissions ?? 0)
        request.redirectPolicy = redirectLimit.map { .follow(limit: $0, allowing: permissions) } ?? .never
        request.passwordPolicy = [.afterChallenge, .digestOnly].first { (policy: FerryPasswordPolicy) in
            policy.description == passwordPolicy
        }
        // The queue checks only the path to the internet. The session enforces the policy on each connection's path.
        if !needs.isEmpty {
            request.networkPolicy = FerryNetworkPolicy(
                allowsMetered: !needs.contains(.unmetered), allowsCellular: !needs.contains(.notCellular))
        }
        return request
    }

    mutating func signIn(with credential: StoredCredential) {
        self.credential = credential
        headers.removeAll { $0.name.lowercased() == "authorization" }
    }
}

extension FerryRetryPolicy {
    /// The default policy for transfers. It retries for a long time, because no caller is waiting.
    package static var transfers: FerryRetryPolicy {
        var policy: FerryRetryPolicy = .transient(limit: 10)
        policy.statusCodes.insert(500)
        policy.initialDelay = .seconds(1)
        policy.maximumDelay = .seconds(600)
        policy.maximumRetryAfter = .seconds(86_400)
        return policy
    }
}
