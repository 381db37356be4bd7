import Ferry
import Foundation

/// A response's lines, without their terminators. Bytes that are not UTF-8 become U+FFFD.
///
/// It has the same name and generic parameter as Apple's type, because streaming clients refer to that type by name.
public struct AsyncLineSequence<Base: AsyncSequence>: AsyncSequence, Sendable where Base.Element == UInt8 {
    let body: FerryBody

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator {
        let lines = FerryBody.Lines(body: body, maximumLength: 16 << 20, repairsText: true)
        return AsyncIterator(lines: lines.makeAsyncIterator())
    }

    /// Gives a response's lines.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var lines: FerryBody.Lines.AsyncIterator

        /// The next line that is not empty, or nil at the end.
        public mutating func next() async throws -> String? {
            do {
                while let line = try await lines.next() {
                    if !line.isEmpty { return line }
                }
                return nil
            } catch {
                throw URLError.from(error)
            }
        }

        /// The next line that is not empty, or nil at the end.
        public mutating func next(isolation actor: isolated (any Actor)?) async throws -> String? {
            try await next()
        }
    }
}
