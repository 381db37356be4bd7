import FerryCore

/// Writes the parts of HTTP/1.1 messages into a buffer. Fields must have been validated.
package struct HTTP1Encoder {
    package var bytes: [UInt8] = []

    package init() {}

    package mutating func writeRequestLine(method: FerryMethod, target: String) {
        method.rawValue.withBytes { method in target.withBytes { write(method, " ", $0, " HTTP/1.1\r\n") } }
    }

    package mutating func writeStatusLine(_ status: FerryStatus) {
        let reason: String = status.reason
        write("HTTP/1.1 ")
        write(String(status.code))
        bytes.append(0x20)
        write(reason.utf8.allSatisfy { $0 >= 0x20 && $0 < 0x7F } ? reason : reason.printable)
        endLine()
    }

    package mutating func writeField(_ name: String, _ value: String) {
        name.withBytes { name in value.withBytes { writeField(name: name, value: $0) } }
    }

    package mutating func writeFields(_ headers: FerryHeaders) {
        headers.forEachField { writeField(name: $0, value: $1) }
    }

    /// Ends the header fields, the trailer fields or a chunk's data.
    package mutating func endLine() {
        bytes.append(0x0D)
        bytes.append(0x0A)
    }

    /// Starts a chunk. A size of 0 starts the trailer fields.
    package mutating func writeChunkSize(_ size: Int) {
        write(String(size, radix: 16))
        endLine()
    }

    package mutating func write(_ content: UnsafeRawBufferPointer) {
        bytes.append(contentsOf: content.assumingMemoryBound(to: UInt8.self))
    }

    private mutating func write(_ text: String) { text.withBytes { write($0) } }

    package mutating func writeField(name: UnsafeRawBufferPointer, value: UnsafeRawBufferPointer) {
        write(name, ": ", value, "\r\n")
    }

    @inline(__always)
    private mutating func write(
        _ first: UnsafeRawBufferPointer, _ joint: StaticString, _ second: UnsafeRawBufferPointer, _ end: StaticString
    ) {
        bytes.append(count: first.count + joint.utf8CodeUnitCount + second.count + end.utf8CodeUnitCount) { cursor in
            cursor.put(first)
            cursor.put(joint)
            cursor.put(second)
            cursor.put(end)
        }
    }
}
