import FerryPush
import FerrySockets
import FoundationEssentials
import Synchronization

extension FerryStandInAPNs {
    /// A push as a device gets it.
    public struct Delivery: Sendable {
        /// What the push is for.
        public let type: FerryPushType
        /// The JSON, byte for byte as it was sent.
        public let payload: Data
        /// The fields that it was sent with, such as `apns-collapse-id`, without the provider's token.
        public let headers: FerryHeaders
    }

    /// The app on one device. It is always online, and gets each push before the provider gets its answer.
    public final class Device: Sendable {
        private struct State {
            var received: [Delivery] = []
            var takenCount: Int = 0
            var observers = Observers()
            var uninstalled: Date?
            var channels: Set<String> = []
        }

        /// The token that the app would be given.
        public let token: FerryDeviceToken

        private let state = Mutex<State>(State())

        init(token: FerryDeviceToken?) {
            guard let token = token ?? (try? FerryDeviceToken(bytes: .random(count: 32))) else {
                preconditionFailure("Any 32 bytes make a token")
            }
            self.token = token
        }

        /// Every push that it has got, in order.
        public var received: [Delivery] { state.withLock { $0.received } }

        /// Returns the next push that this method has not yet returned. Throws `totalTimedOut` if none arrives within
        /// `timeout`.
        public func next(timeout: Duration = .seconds(30)) async throws -> Delivery {
            let deadline: Uptime = Uptime.now.after(timeout)
            while true {
                let (delivery, arrival): (Delivery?, Promise<Void>?) = state.withLock { state in
                    guard state.takenCount < state.received.count else { return (nil, state.observers.add()) }
                    state.takenCount += 1
                    return (state.received[state.takenCount - 1], nil)
                }
                if let delivery { return delivery }
                guard Uptime.now < deadline else {
                    throw FerryError(.totalTimedOut, "Waited \(timeout.spelledOut) for a push")
                }
                try await arrival?.value(until: deadline)
            }
        }

        /// Removes the app: pushes now get 410 `Unregistered`, with `date` as their timestamp.
        public func uninstall(at date: Date = Date()) { state.withLock { $0.uninstalled = date } }

        /// Puts the app back, with the same token.
        public func reinstall() { state.withLock { $0.uninstalled = nil } }

        /// Subscribes the device to a broadcast channel.
        public func listen(onChannel id: String) { state.withLock { _ = $0.channels.insert(id) } }

        var uninstalled: Date? { state.withLock { $0.uninstalled } }

        func listens(onChannel id: String) -> Bool {
            state.withLock { $0.uninstalled == nil && $0.channels.contains(id) }
        }

        func receive(_ delivery: Delivery) {
            let observers: Observers = state.withLock { state in
                state.received.append(delivery)
                return state.observers.take()
            }
            observers.notify()
        }
    }
}

extension Data {
    static func random(count: Int) -> Data { Data((0..<count).map { _ in UInt8.random(in: .min ... .max) }) }
}
