#if FERRY_ENGINE
    import FerryTransfers
    import FerryURLSession
    import Synchronization

    extension URLSessionTask {
        /// The transfer that does this task's work.
        ///
        /// - Throws: `unsupportedSetting` for a setting that cannot be stored for the daemon.
        func transferRequest(in session: URLSession, downloadingInto folder: URL) throws -> FerryTransferRequest {
            let settings: URLSessionConfiguration = session.configuration
            let configuration: FerrySession.Configuration = try session.engine.get().configuration
            guard let plan = fields.withLock({ $0.plan }), let source = currentRequest else {
                throw CancellationError()
            }
            let unstorable: KeyValuePairs<String, Bool> = [
                "a completion handler or an async call; use a delegate": plan.completion != nil,
                "protocolClasses": settings.protocolClasses?.isEmpty == false,
                "middleware or a transport": !(configuration.middleware + configuration.hopMiddleware).isEmpty
                    || configuration.transport != nil,
                "bearerTokens or a requestRateLimit": !configuration.bearerTokens.isEmpty
                    || configuration.requestRateLimit != nil,
                "a connection setting that a transfer does not store": !configuration.connection.changed
                    .isSubset(of: [
                        .tls, .proxies, .addressPolicy, .hostOverrides, .addressFamily, .networkPolicy,
                        .maximumConnectionsPerHost,
                    ]),
                "a body stream": source.httpBodyStream != nil,
            ]
            if let (what, _) = unstorable.first(where: \.value) {
                throw FerryError(.unsupportedSetting, "A background session cannot have \(what)")
            }

            var request: FerryRequest = try Self.convert(source, for: configuration)
            request.headers.addMissing(from: configuration.headers)
            request.timeouts = request.timeouts.filled(from: configuration.timeouts)
            request.networkPolicy = request.networkPolicy ?? configuration.networkPolicy
            request.redirectPolicy = configuration.redirectPolicy
            request.target = try RequestTarget(url: request.url)
            request = CookieStorageAdapter(settings)?.addingCookies(to: request) ?? request
            // Drop the main document: it does not apply to a transfer, whose cookies are not stored.
            request.values = FerryRequest.Values()

            var transfer: FerryTransferRequest
            switch plan.upload {
            case .file(let file):
                request.body = nil
                // As with in-process tasks, a body is never redirected from https to http.
                if case let policy = configuration.redirectPolicy, let limit = policy.limit {
                    request.redirectPolicy = .follow(
                        limit: limit, allowing: policy.permissions.subtracting(.httpsToHTTP), hook: policy.hook)
                }
                transfer = .upload(for: request, fromFile: file)
            case nil: transfer = .download(for: request, into: folder)
            default: throw FerryError(.unsupportedSetting, "A background session uploads only from a file")
            }
            transfer.tls = configuration.tls
            transfer.proxies = configuration.proxies
            transfer.addressPolicy = configuration.addressPolicy
            transfer.hostOverrides = configuration.hostOverrides
            transfer.addressFamily = configuration.addressFamily
            transfer.isDiscretionary = settings.isDiscretionary
            transfer.earliestStart = earliestBeginDate
            transfer.priority = priority.isFinite ? Int((min(max(priority, 0), 1) - Self.defaultPriority) * 100) : 0
            transfer.label = try TransferLabel(
                identifier: taskIdentifier, method: source.httpMethod, query: source.url?.query(percentEncoded: true),
                description: taskDescription
            ).text
            return transfer
        }
    }
#endif
