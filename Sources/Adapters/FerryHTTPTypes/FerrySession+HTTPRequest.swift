#if HTTPTypes
    import Ferry
    import FerryPlatform
    import HTTPTypes

    extension FerrySession {
        /// Sends an `HTTPRequest`, and reads its response into memory. An error status is returned, not thrown.
        ///
        /// - Throws: `bodyTooLarge` if the body exceeds the session's `maximumBufferedBodyBytes`.
        public func data(for request: HTTPRequest, body: FerryBody? = nil) async throws -> (Data, HTTPResponse) {
            let response: FerryResponse<Data> = try await data(for: FerryRequest(request, body: body))
            return (response.body, try HTTPResponse(response))
        }

        /// Sends an `HTTPRequest`, and returns as soon as the response headers arrive.
        ///
        /// The body can be read once. The load holds its connection until the body is read to the end, fails or is dropped.
        public func open(_ request: HTTPRequest, body: FerryBody? = nil) async throws -> (FerryBody, HTTPResponse) {
            let response: FerryResponse<FerryBody> = try await open(FerryRequest(request, body: body))
            return (response.body, try HTTPResponse(response))
        }
    }
#endif
