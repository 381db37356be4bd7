/// Delays each hop of a request, for example to limit concurrent downloads from one host.
package protocol HopGate: AnyObject, Sendable {
    /// Returns when `request` may be sent.
    func acquire(for request: FerryRequest) async throws
    /// Reports the HTTP version of the response.
    func note(_ version: FerryHTTPVersion?)
}
