import FerryCore
import FoundationEssentials
import Glibc

/// Zeroed memory. It takes up pages only as they are written, and a failed allocation throws rather than traps.
final class Scratch<Element: BitwiseCopyable> {
    let start: UnsafeMutablePointer<Element>

    init(count: Int) throws { start = try allocateZeroed(count) }

    deinit { free(start) }
}

extension Data {
    /// Data that `fill` writes, in memory like a ``Scratch``'s.
    init(zeroed count: Int, fill: (UnsafeMutablePointer<UInt8>) throws -> Void) throws {
        let start: UnsafeMutablePointer<UInt8> = try allocateZeroed(count)
        do {
            try fill(start)
        } catch {
            free(start)
            throw error
        }
        self.init(bytesNoCopy: start, count: count, deallocator: .free)
    }
}

private func allocateZeroed<Element>(_ count: Int) throws -> UnsafeMutablePointer<Element> {
    guard let memory = calloc(count, MemoryLayout<Element>.stride) else { throw FerryError.noMemoryForImage }
    return memory.bindMemory(to: Element.self, capacity: count)
}
