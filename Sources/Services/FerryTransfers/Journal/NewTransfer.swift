import Ferry
import FerryReachability
import FoundationEssentials

/// A validated request in its stored form. The caller generates the id, so adding it is idempotent.
struct NewTransfer: Sendable, Codable {
    let record: Record
    let job: Job

    init(
        _ transfer: FerryTransferRequest, defaultProxies: FerryProxyConfiguration, list: String? = nil,
        umask: UInt32? = nil
    ) throws {
        let request: FerryRequest = transfer.request
        guard let url = request.url.withoutSecrets, url.host()?.isEmpty == false else {
            throw FerryError(.invalidURL, "A transfer needs a URL with a host")
        }
        guard ["http", "https"].contains(url.scheme?.lowercased()) else {
            throw FerryError(.unsupportedScheme, "A transfer needs an http or https URL")
        }
        try request.headers.validate()
        try transfer.options.validate()
        try transfer.uploadOptions.validate()
        try Self.checkRules(transfer)

        var record = Record(
            id: String(UInt64.random(in: (1 << 60)...UInt64.max), radix: 16), kind: transfer.kind, url: url,
            path: try transfer.file.filePath(or: transfer.kind == .upload ? .cannotReadFile : .cannotWriteFile))
        record.group = transfer.group
        record.priority = transfer.priority
        record.start = transfer.earliestStart
        record.repeatSeconds = transfer.repeatInterval?.storedSeconds
        record.leavesCompletions = transfer.leavesCompletions
        record.label = transfer.label
        if transfer.kind != .upload { record.list = list }
        record.isRepeatable = request.method.isIdempotent || request.headers["idempotency-key"]?.isEmpty == false
        if transfer.isDiscretionary { record.needs = [.unmetered, .mainsPower] }
        if request.networkPolicy?.allowsMetered == false { record.needs.insert(.unmetered) }
        if request.networkPolicy?.allowsCellular == false { record.needs.insert(.notCellular) }
        self.record = record
        job = Job(transfer, proxies: transfer.proxies ?? defaultProxies, umask: umask)
    }

    private static func checkRules(_ transfer: FerryTransferRequest) throws(FerryError) {
        let request: FerryRequest = transfer.request
        let rules: KeyValuePairs<String, Bool> = [
            "A transfer's request cannot have a body; upload a file instead": request.body == nil,
            "A transfer cannot store a hook or a trust handler": request.retryPolicy?.hook == nil
                && request.redirectPolicy?.hook == nil && transfer.tls.trustHandler == nil,
            "A transfer cannot store a request's trailers, informational handler or values": request.trailers == nil
                && request.informationalHandler == nil && request.values.isEmpty,
            "A transfer cannot store an address policy with a custom rule": transfer.addressPolicy.definition != nil,
            "Only a download with GET can repeat": transfer.repeatInterval == nil
                || (transfer.kind != .upload && request.method == .get),
            "A repeat interval must be at least a second": transfer.repeatInterval ?? .seconds(1) >= .seconds(1),
            "earliestStart must be a finite date": transfer.earliestStart?.timeIntervalSince1970.isFinite != false,
            "A retry policy's jitter must be a finite number": request.retryPolicy?.jitter.isFinite != false,
        ]
        if let broken = rules.first(where: { !$0.value }) { throw FerryError(.invalidConfiguration, broken.key) }
    }
}
