import FerryCore
import FerryCrypto
import FerrySockets
import FoundationEssentials
import Glibc

/// A name that one upload alone uses on the server: `ferry-TARGET-MACHINE-RANDOM.part`, or `.old` for a replaced file.
///
/// `TARGET` is a hash of the final name. So the name is short and plain, does not start with a dot, and matches no
/// pattern that another program uses to pick up finished files.
///
/// While this object lives, it holds an abstract socket of the same name, which the kernel releases however the process
/// ends. A later upload on this machine can therefore tell an abandoned file from one that is still being written.
final class TemporaryName: Sendable {
    enum Kind: String {
        case part = ".part"
        case backup = ".old"
    }

    enum Status { case inUse, abandoned, fromAnotherMachine }

    /// Identifies the processes that see the same abstract sockets: those of one boot and one network namespace.
    private static let machine: String = {
        guard let boot = try? OpenFile(reading: "/proc/sys/kernel/random/boot_id").readToEnd(limit: 256),
            let namespace = try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/ns/net")
        else { return random() }
        return hash(Array(boot) + namespace.utf8)
    }()

    let bytes: [UInt8]
    private let lock: OpenFile?

    init(_ kind: Kind, for target: [UInt8]) {
        let prefix: [UInt8] = Self.prefix(for: target)
        let name: [UInt8] = prefix + "\(Self.machine)-\(Self.random())\(kind.rawValue)".utf8
        lock = Self.lock(name)
        // Without a lock, the name must not claim to be from this machine, where it would look abandoned.
        bytes = lock != nil ? name : prefix + "\(Self.random())-\(Self.random())\(kind.rawValue)".utf8
    }

    /// How every temporary name for `target` starts.
    static func prefix(for target: [UInt8]) -> [UInt8] { Array("ferry-\(hash(target))-".utf8) }

    /// Nil unless `name` is a temporary name that starts with `prefix`.
    static func kind(of name: ArraySlice<UInt8>, prefix: [UInt8]) -> Kind? {
        guard name.starts(with: prefix), name.count <= 64 else { return nil }
        let rest: ArraySlice<UInt8> = name.dropFirst(prefix.count)
        return Kind(rawValue: rest.drop { $0.hexValue != nil || $0 == UInt8(ascii: "-") }.text)
    }

    static func status(of name: [UInt8]) -> Status {
        guard name.firstRange(of: "-\(machine)-".utf8) != nil else { return .fromAnotherMachine }
        return lock(name) == nil ? .inUse : .abandoned
    }

    private static func random() -> String { String(UInt64.random(in: 0..<1 << 48), radix: 16) }

    private static func hash(_ bytes: [UInt8]) -> String {
        let number: UInt64? = Hash.sha256.digest(of: bytes)?.prefix(6).reduce(0) { $0 << 8 | UInt64($1) }
        return number.map { String($0, radix: 16) } ?? random()
    }

    /// Nil if the name is taken, or no socket can be made.
    private static func lock(_ name: [UInt8]) -> OpenFile? {
        guard let descriptor = try? SocketAddress.unix(path: "lock").makeSocket(failing: .systemLimitReached) else {
            return nil
        }
        let file = OpenFile(descriptor: descriptor, path: "the upload's lock")
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        // The leading zero makes the address abstract.
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: ([0] + name).prefix($0.count)) }
        let result: Int32 = withUnsafePointer(to: address) { address in
            address.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                bind(descriptor, $0, socklen_t(MemoryLayout<sockaddr_un>.size))
            }
        }
        return result == 0 ? file : nil
    }
}
