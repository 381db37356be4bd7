import FerryClient
import FerryCore

extension FerrySession {
    /// Asks the server to switch to another protocol, and returns the connection when it has.
    ///
    /// ```swift
    /// let attach = try await session.upgrade(request, to: "tcp").body
    /// try await attach.write(Data("ls\n".utf8))
    /// ```
    ///
    /// The request uses HTTP/1.1, and passes through the same layers as any other. The session's total timeout does not
    /// apply, but one set on the request does.
    ///
    /// The whole request body is sent before the call returns. After the 101, none of the session's timeouts apply, so
    /// you may want a `timeout` on each read and write. A TLS connection that ends without `close_notify` throws
    /// `connectionLost`.
    ///
    /// - Throws: `unacceptableStatus`, with the response, unless the status is 101; `malformedMessage` if the server
    ///   switched to another protocol; `unsupportedSetting` on Apple's platforms, where URLSession does not hand over
    ///   its connections.
    public func upgrade(_ request: FerryRequest, to protocolName: String) async throws -> FerryResponse<
        FerryUpgradedStream
    > {
        let ending: LoadEnding = try await beginOpenEndedLoad(request)
        do {
            var outgoing: FerryRequest = request.bypassingCaches
            // Keep the caller's other `Connection` options, because some protocols list their own header there.
            let options: [String] = request.headers.tokens(in: "Connection").filter { $0 != "upgrade" }
            outgoing.headers["Connection"] = (["Upgrade"] + options).joined(separator: ", ")
            outgoing.headers["Upgrade"] = protocolName
            var response: FerryResponse<FerryBody> = try await fetch(outgoing, for: ending.load)
            let channel: (any ByteChannel)? = await response.upgradedChannel.take()?.takeBytes()
            try await response.validated(accepting: [101])
            guard let channel else {
                throw FerryError(.unsupportedSetting, "The session's transport does not support protocol upgrades")
            }
            let offered = Set(outgoing.headers.tokens(in: "Upgrade"))
            if let other = response.headers.tokens(in: "Upgrade").first(where: { !offered.contains($0) }) {
                channel.close()
                throw FerryError(.malformedMessage, "The server switched to \(other.quoted), which was not offered")
            }
            return response.replacingBody(with: try FerryUpgradedStream(channel: channel, ending: ending))
        } catch {
            let error: any Error = error.addingContext(request, mayHaveReachedServer: ending.load.hasReachedServer)
            ending.end(error: error)
            throw error
        }
    }
}
