import FerryReachability
import FerryTestSupport
import Foundation

func ip(_ text: String) -> FerryIPAddress {
    guard let address = FerryIPAddress(text) else { preconditionFailure("\(text) is not an address") }
    return address
}

func bytes(_ text: String) -> Data { Data(text.utf8) }

/// The code of the `FerryError` that `body` throws.
func failure(of body: () async throws -> some Any) async -> FerryError.Code? {
    do { _ = try await body() } catch { return (error as? FerryError)?.code ?? .init(rawValue: "\(error)") }
    return nil
}

extension FerryPathMonitor {
    /// Makes a change once a reader waits for one, and returns the first path after it that meets `condition`.
    @discardableResult
    func expect(
        to address: FerryIPAddress? = nil, after change: () async throws -> some Any,
        line: Int = #line, _ condition: @escaping @Sendable (FerryNetworkPath) -> Bool
    ) async throws -> FerryNetworkPath {
        let before = try await path(to: address)
        guard !condition(before) else { throw FixtureError("line \(line): true before the change, of \(before)") }
        let reader = Task { await paths(to: address).first(where: condition) }
        let limit = Task {
            try await Task.sleep(for: .seconds(20))
            reader.cancel()
        }
        defer { limit.cancel() }
        _ = try await change()
        if let path = await reader.value { return path }
        throw FixtureError("line \(line): no such change was reported; the path is \(try await path(to: address))")
    }
}

extension TestHost {
    /// Makes sysfs call an interface "wlan" or "wwan", as a real driver does.
    func disguise(_ interface: String, as deviceType: String) async throws {
        try await shell(
            """
            sed '1i DEVTYPE=\(deviceType)' /sys/class/net/\(interface)/uevent > /run/\(interface)
            mount --bind /run/\(interface) /sys/class/net/\(interface)/uevent
            ip link set \(interface) alias \(deviceType)
            """)
    }
}
