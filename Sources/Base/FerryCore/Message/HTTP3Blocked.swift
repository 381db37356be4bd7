/// Marks the error of a request whose HTTP/3 connection went silent while the server still answered over TCP.
///
/// The caller never chose HTTP/3, so a transfer that can resume does so over TCP, whatever its retry policy.
package struct HTTP3Blocked: Sendable {
    package init() {}
}
