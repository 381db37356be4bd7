import FerryCore

extension FerryHeaders {
    /// Leaves out the fields that belong to one HTTP/1.1 connection, which are errors in later versions (RFC 9113 8.2.2).
    @inline(__always)
    func forEachMultiplexableField(_ body: (_ name: UnsafeRawBufferPointer, _ value: UnsafeRawBufferPointer) -> Void) {
        forEachField { name, value in if !Self.isConnectionField(name, value) { body(name, value) } }
    }

    var hasConnectionField: Bool {
        var isFound: Bool = false
        forEachField { name, value in isFound = isFound || Self.isConnectionField(name, value) }
        return isFound
    }

    @inline(__always)
    private static func isConnectionField(_ name: UnsafeRawBufferPointer, _ value: UnsafeRawBufferPointer) -> Bool {
        name.equalsIgnoringCase("connection") || name.equalsIgnoringCase("keep-alive")
            || name.equalsIgnoringCase("proxy-connection") || name.equalsIgnoringCase("upgrade")
            || (name.equalsIgnoringCase("te") && !value.equalsIgnoringCase("trailers"))
    }
}
