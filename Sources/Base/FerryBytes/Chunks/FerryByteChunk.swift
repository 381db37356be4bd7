import FerryPlatform

/// An element of a byte stream: a single `UInt8`, or a run of bytes such as `Data` or `[UInt8]`.
///
/// Ferry's parsers take any async sequence of these. Conform a buffer type of your own to pass a stream of it.
public protocol FerryByteChunk {
    /// Lends the bytes to `body`, which must not keep the pointer.
    func withChunkBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result
}

extension FerryByteChunk where Self: ContiguousBytes {
    /// Lends the bytes to `body`, which must not keep the pointer.
    @inlinable
    public func withChunkBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result { withUnsafeBytes(body) }
}

extension UInt8: FerryByteChunk {
    /// Lends the one byte to `body`, which must not keep the pointer.
    @inlinable
    public func withChunkBytes<Result>(_ body: (UnsafeRawBufferPointer) -> Result) -> Result {
        withUnsafeBytes(of: self, body)
    }
}

extension Data: FerryByteChunk {}
extension [UInt8]: FerryByteChunk {}
extension ArraySlice<UInt8>: FerryByteChunk {}
extension ContiguousArray<UInt8>: FerryByteChunk {}

extension FerryByteChunk {
    /// Lends the bytes to a `body` that can throw.
    package func readingBytes<Value>(_ body: (UnsafeRawBufferPointer) throws -> Value) throws -> Value {
        try withChunkBytes { bytes in Result { try body(bytes) } }.get()
    }
}
