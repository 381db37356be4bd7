/// Holds back each hop of a request, as the limit on downloads from one host does.
package protocol HopGate: AnyObject, Sendable {
    /// Returns when `request` may be sent.
    func acquire(for request: FerryRequest) async throws
    /// Tells which version of HTTP the server answered in.
    func note(_ version: FerryHTTPVersion?)
}
