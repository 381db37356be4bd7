import FerryCore
import Glibc
import Synchronization

/// Resolves names with `getaddrinfo` on threads of its own, so that `/etc/hosts` and NSS apply as in any program.
package struct SystemResolver: FerryResolver {
    private static let threads = LookupThreads()
    /// Callers who ask for the same name at the same time share one look-up.
    private static let lookups = Mutex<[String: [Promise<[FerryIPAddress]>]]>([:])

    package init() {}

    package func addresses(for host: String) async throws -> [FerryIPAddress] {
        // These names are never sent to a name server (RFC 6761 6.3 and 6.4, RFC 7686).
        switch host.split(separator: ".").last {
        case "localhost": return ["::1", "127.0.0.1"].compactMap(FerryIPAddress.init)
        case "invalid", "onion": throw Self.notFound(host, "the name is reserved and not looked up")
        default: break
        }
        let answer = Promise<[FerryIPAddress]>()
        let isFirst: Bool = Self.lookups.withLock { lookups in
            lookups[host, default: []].append(answer)
            return lookups[host]?.count == 1
        }
        if isFirst {
            do { try Self.threads.submit(host) { Self.serve(host) } } catch { Self.answer(host, with: .failure(error)) }
        }
        return try await answer.value()
    }

    /// Returns whether the name was found.
    private static func serve(_ host: String) -> Bool {
        let isAbandoned: Bool = lookups.withLock { lookups in
            lookups[host]?.allSatisfy(\.isSettled) == true && lookups.removeValue(forKey: host) != nil
        }
        guard !isAbandoned else { return false }
        let result: Result<[FerryIPAddress], any Error> = Result { try lookUp(host) }
        answer(host, with: result)
        return (try? result.get()) != nil
    }

    private static func answer(_ host: String, with result: Result<[FerryIPAddress], any Error>) {
        for waiter in lookups.withLock({ $0.removeValue(forKey: host) }) ?? [] { waiter.settle(result) }
    }

    private static func lookUp(_ host: String) throws -> [FerryIPAddress] {
        var hints: addrinfo = addrinfo()
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var list: UnsafeMutablePointer<addrinfo>?
        errno = 0
        let status: Int32 = getaddrinfo(host, nil, &hints, &list)
        // With no descriptor for its own configuration, glibc answers that there is no such name.
        if case let code = errno, status == EAI_SYSTEM || (status != 0 && (code == EMFILE || code == ENFILE)) {
            throw FerryError(.hostNotFound, "Cannot find the host \(host.quoted)", errno: code)
        }
        guard status == 0, let list else { throw notFound(host, String(cString: gai_strerror(status))) }
        defer { freeaddrinfo(list) }
        return sequence(first: list) { $0.pointee.ai_next }.compactMap { entry in
            guard case .ip(let address, _) = SocketAddress(entry.pointee.ai_addr) else { return nil }
            return address
        }
    }

    static func notFound(_ host: String, _ reason: String, cause: (any Error)? = nil) -> FerryError {
        FerryError(.hostNotFound, "Cannot find the host \(host.quoted): \(reason)", cause: cause)
    }
}

extension FerryResolver {
    /// As `resolve(_:)`, for a host that no URL has put in canonical form.
    package func resolve(typed host: String) async throws -> [FerryIPAddress] {
        guard !host.isEmpty, host.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F }) else {
            throw SystemResolver.notFound(host, "it is neither an address nor a name in ASCII")
        }
        return try await resolve(FerryIPAddress(host) == nil ? host.lowercased() : host)
    }

    /// At least one address for `host`, which may itself be an address.
    package func resolve(_ host: String) async throws -> [FerryIPAddress] {
        if let address = FerryIPAddress(host) { return [address] }
        do {
            let addresses: [FerryIPAddress] = try await addresses(for: host)
            guard !addresses.isEmpty else { throw SystemResolver.notFound(host, "it has no address") }
            return addresses
        } catch let error where !(error is FerryError) && !Task.isCancelled {
            throw SystemResolver.notFound(host, "the resolver failed", cause: error)
        }
    }
}
