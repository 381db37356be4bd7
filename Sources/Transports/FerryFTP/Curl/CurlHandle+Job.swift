internal import CFerryCurl
import FerryCore

extension CurlHandle {
    /// Passes resolved addresses to libcurl. The caller frees the returned list after the transfer.
    func pin(_ addresses: Route.Addresses) throws -> UnsafeMutableRawPointer? {
        // `CURLOPT_RESOLVE` entries cannot carry an IPv6 scope, so one scope applies to all addresses.
        let scope: UInt32 = addresses.values.joined().map(\.scope).first { $0 != 0 } ?? 0
        if scope != 0 { try set(CURLOPT_ADDRESS_SCOPE, Int(scope)) }
        var list: UnsafeMutableRawPointer?
        for (hop, found) in addresses {
            let texts: [String] = found.filter { $0.scope == 0 || $0.scope == scope }.map { address in
                address.isIPv6 ? "[\(address.description.prefix { $0 != "%" })]" : address.description
            }
            list = library.appendToList(list, "\(hop.host):\(hop.port):\(texts.joined(separator: ","))")
        }
        try set(CURLOPT_RESOLVE, address: list)
        return list
    }

    /// Passes a host override to libcurl. The caller frees the returned list after the transfer.
    func divert(_ route: Route, addresses: Route.Addresses) throws -> UnsafeMutableRawPointer? {
        let endpoint: Origin = route.endpoint
        guard endpoint != route.origin else { return nil }
        var host: String = endpoint.bracketedHost
        // libcurl 8.22 resolves the name again for each data connection, at a port that no `CURLOPT_RESOLVE` entry
        // covers.
        if let found = addresses[endpoint], found.count == 1, found[0].scope == 0 {
            host = found[0].isIPv6 ? "[\(found[0])]" : "\(found[0])"
        }
        let list: UnsafeMutableRawPointer? = library.appendToList(nil, "::\(host):\(endpoint.port)")
        try set(CURLOPT_CONNECT_TO, address: list)
        return list
    }

    /// Sets the commands to send. The caller frees the list that is returned, after the transfer.
    func queue(_ command: FileCommand, on route: Route) throws -> UnsafeMutableRawPointer? {
        var list: UnsafeMutableRawPointer?
        for line in command.lines(for: route) {
            // An asterisk keeps libcurl from closing an FTP connection when the command is refused.
            let text: [UInt8] = (route.isSSH ? [] : [UInt8(ascii: "*")]) + line + [0]
            list = library.appendToList(list, text.map(CChar.init(bitPattern:)))
        }
        // On FTP, only the commands that follow a transfer run in the URL's folder.
        try set(route.isSSH ? CURLOPT_QUOTE : CURLOPT_POSTQUOTE, address: list)
        return list
    }

    /// Sets the options of `job`, apart from those that `SSHLogin` sets. It may read files.
    func configure(for job: Job, addresses: Route.Addresses) throws {
        let route: Route = job.route
        try set(CURLOPT_URL, text: (job.action.isListing ? route.asFolder : route).url(addresses: addresses))
        try set(CURLOPT_NOSIGNAL, 1)
        if let family = route.addressFamily {
            try set(CURLOPT_IPRESOLVE, Int(family.isIPv6 ? CURL_IPRESOLVE_V6 : CURL_IPRESOLVE_V4))
        }
        // The control connection is idle during a transfer, and routers drop idle connections.
        try set(CURLOPT_TCP_KEEPALIVE, 1)
        try set(CURLOPT_BUFFERSIZE, 256 << 10)
        // The transfer and the pool enforce their own timeouts, so libcurl's are set too high to fire.
        for limit in [CURLOPT_CONNECTTIMEOUT, ferry_curl_response_timeout_option(), CURLOPT_MAXAGE_CONN] {
            try set(limit, 2_000_000)
        }
        // The data connection goes to the control connection's host, whatever a passive reply names.
        try set(CURLOPT_FTP_SKIP_PASV_IP, 1)
        try set(CURLOPT_FTP_FILEMETHOD, ferry_curl_ftp_single_cwd)

        // Empty strings stop libcurl from reading proxies from the environment. The session has already done that.
        try set(CURLOPT_PROXY, text: route.proxy?.description ?? "")
        try set(CURLOPT_NOPROXY, text: "")
        try set(CURLOPT_HTTPPROXYTUNNEL, route.proxy?.isSOCKS == false ? 1 : 0)
        if let credential = route.proxy?.credential {
            try set(CURLOPT_PROXYUSERNAME, text: credential.user)
            try set(CURLOPT_PROXYPASSWORD, text: credential.secret)
        }

        if let credential = job.credential {
            try set(CURLOPT_USERNAME, text: credential.user)
            try set(CURLOPT_PASSWORD, text: credential.secret)
        }
        if let tls = route.tls { try configure(tls, for: route.origin.host) }
        if route.hasTLSProxy { try configureProxyTLS() }

        switch job.action {
        case .inspect:
            try set(CURLOPT_NOBODY, 1)
            try set(CURLOPT_FILETIME, 1)
        case .read(let start, _):
            if route.isSSH, start > 0 {
                // Built with libssh, libcurl subtracts an offset to resume from twice. It reads a range correctly.
                try set(CURLOPT_RANGE, text: "\(start)-")
            } else {
                try set(CURLOPT_RESUME_FROM_LARGE, offset: start)
            }
            try set(CURLOPT_FILETIME, 1)
        case .list(let command): try set(CURLOPT_CUSTOMREQUEST, text: command)
        case .command: try set(CURLOPT_NOBODY, 1)
        case .write(let length, let appends, let permissions):
            try set(CURLOPT_UPLOAD, 1)
            try set(CURLOPT_APPEND, appends ? 1 : 0)
            try set(CURLOPT_INFILESIZE_LARGE, offset: length ?? -1)
            if route.isSSH, let permissions { try set(CURLOPT_NEW_FILE_PERMS, permissions) }
        }
    }
}
