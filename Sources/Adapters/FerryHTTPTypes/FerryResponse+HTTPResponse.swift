#if HTTPTypes
    import Ferry
    import HTTPTypes

    extension FerryResponse {
        /// Converts a response, for use in a transport or middleware that is written with swift-http-types.
        ///
        /// - Throws: `invalidHeader` if a field's value holds a control character.
        public init(_ response: HTTPResponse, body: Body, request: FerryRequest) throws {
            self.init(
                status: FerryStatus(code: response.status.code, reason: response.status.reasonPhrase),
                headers: try FerryHeaders(response.headerFields), body: body, request: request)
        }
    }

    extension HTTPResponse {
        /// Converts a response's status and fields.
        ///
        /// If Ferry has decompressed the body, `Content-Encoding` and `Content-Length` are left out.
        ///
        /// - Throws: `malformedMessage` if the status has more than three digits, or any error from converting the
        ///   fields.
        public init<Body>(_ response: FerryResponse<Body>) throws {
            // Status traps outside this range, and a caller's transport can give any number.
            guard (0...999).contains(response.status.code) else {
                throw FerryError(.malformedMessage, "\(response.status.code) is not an HTTP status")
            }
            self.init(
                status: Status(code: response.status.code, reasonPhrase: response.status.reason),
                headerFields: try HTTPFields(response.decodedHeaders))
        }
    }
#endif
