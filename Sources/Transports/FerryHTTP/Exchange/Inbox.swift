import FerryCore
import FoundationEssentials
import Synchronization

/// Buffers the unread bytes of a response body, coalesced into a few large chunks.
struct Inbox {
    private static let smallLimit: Int = 32 << 10

    private(set) var count: Int = 0
    /// The most that one chunk holds.
    private(set) var chunkSize: Int = ChunkBuffer.capacity / 2
    /// The oldest bytes. A small body never needs more than this.
    private var small = Data()
    private var full = Queue<ChunkBuffer>()
    private var filling: ChunkBuffer?

    /// Whether one `take()` gives everything.
    var isOneChunk: Bool { full.count + (small.isEmpty ? 0 : 1) + (filling?.count ?? 0 > 0 ? 1 : 0) <= 1 }

    /// Each chunk of a file costs several wake-ups on its way to the disk, so a large file is worth the memory.
    mutating func useLargeChunks() { chunkSize = ChunkBuffer.capacity }

    mutating func append(_ bytes: UnsafeRawBufferPointer) {
        guard let start = bytes.baseAddress else { return }
        if filling == nil, full.isEmpty, count + bytes.count <= Self.smallLimit {
            if count == 0 { small = Data(bytes: start, count: bytes.count) } else { small.append(contentsOf: bytes) }
            count += bytes.count
            return
        }
        var rest: UnsafeRawBufferPointer = bytes
        while !rest.isEmpty {
            let room: UnsafeMutableRawBufferPointer = space()
            let part: UnsafeRawBufferPointer = rest.head(min(rest.count, room.count))
            room.copyMemory(from: part)
            commit(part.count)
            rest = rest.skipping(part.count)
        }
    }

    /// Room to read into directly. Tell `commit` how much was used.
    mutating func space() -> UnsafeMutableRawBufferPointer {
        let buffer: ChunkBuffer = filling ?? ChunkBuffer(size: chunkSize)
        if filling == nil, full.isEmpty {
            filling = buffer
            small.withUnsafeBytes { buffer.room.copyMemory(from: $0) }
            buffer.count = small.count
            small = Data()
        }
        filling = buffer
        return buffer.room
    }

    mutating func commit(_ added: Int) {
        count += added
        filling?.count += added
        if filling?.room.isEmpty == true, let buffer = filling.take() { full.append(buffer) }
        // A connection that waits holds no buffer.
        if filling?.count == 0 { filling = nil }
    }

    mutating func take() -> Data? {
        guard count > 0 else { return nil }
        let chunk: Data? = small.isEmpty ? (full.popFirst() ?? filling.take())?.makeData() : small
        small = Data()
        count -= chunk?.count ?? 0
        return chunk
    }
}

/// A large buffer from a small pool. Fresh memory would cost a page fault for every 4 KiB of a download.
final class ChunkBuffer {
    static let capacity: Int = 1 << 20
    private static let stockLimit: Int = 4
    private static let stock = Mutex<[UInt]>([])

    private let start: UnsafeMutableRawPointer
    fileprivate var count: Int = 0

    /// How much of the capacity is used. The pages beyond are not touched.
    private let size: Int

    fileprivate init(size: Int) {
        self.size = size
        let address: UInt = Self.stock.withLock { $0.popLast() } ?? 0
        start = UnsafeMutableRawPointer(bitPattern: address) ?? .allocate(byteCount: Self.capacity, alignment: 16)
    }

    deinit {
        let address = UInt(bitPattern: start)
        let isKept: Bool = Self.stock.withLock { stock in
            guard stock.count < Self.stockLimit else { return false }
            stock.append(address)
            return true
        }
        if !isKept { start.deallocate() }
    }

    fileprivate var room: UnsafeMutableRawBufferPointer { .init(start: start + count, count: size - count) }

    /// Wraps the buffer without copying, unless it is mostly empty and would waste memory in a reader that keeps
    /// chunks.
    fileprivate func makeData() -> Data {
        guard count >= size / 4 else { return Data(bytes: start, count: count) }
        return Data(bytesNoCopy: start, count: count, deallocator: .custom { _, _ in withExtendedLifetime(self) {} })
    }
}
