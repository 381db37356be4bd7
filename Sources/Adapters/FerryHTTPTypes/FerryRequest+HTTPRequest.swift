#if HTTPTypes
    import Ferry
    import FerryPlatform
    import HTTPTypes

    extension FerryRequest {
        /// Converts a request that has a scheme, an authority and a path. Escapes in the path stay as they are.
        ///
        /// The authority cannot have a user, and the path must start with a slash. So `OPTIONS *` and CONNECT are
        /// rejected.
        ///
        /// - Throws: `invalidURL` if those do not make a URL, or `invalidRequest` for an extended CONNECT.
        public init(_ request: HTTPRequest, body: FerryBody? = nil) throws {
            // Validate each part, so that none can be parsed as another part of the URL and change the host.
            guard let scheme = request.scheme, let authority = request.authority, !authority.isEmpty,
                !scheme.utf8.contains(where: ":/?#".utf8.contains),
                !authority.utf8.contains(where: "/?#@\\".utf8.contains),
                let origin = URL(string: "\(scheme)://\(authority)")
            else { throw FerryError(.invalidURL, "The HTTPRequest needs a scheme, and a host with no user or path") }
            guard let path = request.path, path.isEmpty || path.utf8.first == UInt8(ascii: "/") else {
                throw FerryError(.invalidURL, "The HTTPRequest needs a path that starts with a slash")
            }
            try self.init(request, path: path, below: origin, body: body)
        }

        /// Converts a request, appending its path to that of `baseURL`. Its own scheme and authority are ignored.
        ///
        /// Escapes stay as they are, and the base's query comes before the request's.
        ///
        /// - Throws: `invalidURL` if the path has a `.` or `..` segment, which would lead to another resource.
        public init(_ request: HTTPRequest, baseURL: URL, body: FerryBody? = nil) throws {
            let path: String = request.path ?? ""
            for segment in path.utf8.prefix(while: { $0 != UInt8(ascii: "?") }).split(separator: UInt8(ascii: "/")) {
                let name: String = Substring(segment).lowercased().replacing("%2e", with: ".")
                guard name != ".", name != ".." else {
                    throw FerryError(.invalidURL, "A path below a base URL cannot have a \".\" or \"..\" segment")
                }
            }
            try self.init(request, path: path, below: baseURL, body: body)
        }

        private init(_ request: HTTPRequest, path: String, below base: URL, body: FerryBody?) throws {
            guard request.extendedConnectProtocol == nil else {
                throw FerryError(.invalidRequest, "An extended CONNECT cannot be converted to a FerryRequest")
            }
            // A request target has no fragment, so a "#" is part of its path or query.
            let escaped: String = path.unicodeScalars.map { $0 == "#" ? "%23" : String($0) }.joined()
            self.init(
                url: try FerryBaseURL(base).url(for: FerryBaseURL.Path(stringLiteral: escaped)),
                method: FerryMethod(rawValue: request.method.rawValue), headers: try FerryHeaders(request.headerFields),
                body: body)
        }
    }

    extension HTTPRequest {
        /// Converts a request's method, URL and fields. The URL's user, password and fragment are left out.
        ///
        /// The body's media type becomes the `Content-Type`, unless the request has one.
        ///
        /// - Throws: `invalidURL` if the URL has no scheme or host, or `invalidRequest` if the method is not a token.
        public init(_ request: FerryRequest) throws {
            guard let method = Method(request.method.rawValue) else {
                throw FerryError(.invalidRequest, "The method is not a valid token")
            }
            guard let parts = URLComponents(url: request.url, resolvingAgainstBaseURL: true), let scheme = parts.scheme,
                let host = parts.encodedHost, !host.isEmpty
            else { throw FerryError(.invalidURL, "An HTTPRequest needs a URL with a scheme and a host") }
            var headers: FerryHeaders = request.headers
            if !headers.contains("Content-Type") { headers["Content-Type"] = request.body?.mediaType }

            self.init(
                method: method, scheme: scheme, authority: parts.port.map { "\(host):\($0)" } ?? host,
                path: request.pathAndQuery, headerFields: try HTTPFields(headers))
        }
    }
#endif
