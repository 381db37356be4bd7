import FerryCore
import FerryPlatform
import Synchronization

/// Runs the user's middleware, which is unaware of loads, so that the load can still be interrupted at any time.
final class MiddlewareLayer: FerryTransport {
    /// The `next` of one middleware: the rest of the stack, and then the layer below.
    private struct Link: FerryTransport {
        let passage: Passage
        let index: Int

        func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
            guard index < passage.layer.stack.count else { return try await passage.sendOn(request) }
            return try await passage.layer.stack[index].send(request, next: Link(passage: passage, index: index + 1))
        }
    }

    /// The state of one request as it passes through the stack.
    private final class Passage: Sendable {
        let layer: MiddlewareLayer
        let original: FerryRequest
        let sendsInFlight = Atomic<Int>(0)

        init(layer: MiddlewareLayer, original: FerryRequest) {
            self.layer = layer
            self.original = original
        }

        func sendOn(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
            var request: FerryRequest = request
            if layer.seesHops, request.target == nil {
                request.target = try RequestTarget(url: request.url, keepsDotSegments: true)
            }
            try request.join(original.load, timeouts: original.timeouts)
            sendsInFlight.add(1, ordering: .sequentiallyConsistent)
            defer { sendsInFlight.subtract(1, ordering: .sequentiallyConsistent) }
            return try await layer.next.send(request)
        }
    }

    private let stack: [any FerryMiddleware]
    /// Whether this is hop middleware, whose URLs are sent exactly as they are.
    private let seesHops: Bool
    private let next: any FerryTransport

    private init(stack: [any FerryMiddleware], seesHops: Bool, next: any FerryTransport) {
        self.stack = stack
        self.seesHops = seesHops
        self.next = next
    }

    static func stack(_ middleware: [any FerryMiddleware], seesHops: Bool = false, over next: any FerryTransport)
        -> any FerryTransport
    {
        middleware.isEmpty ? next : MiddlewareLayer(stack: middleware, seesHops: seesHops, next: next)
    }

    func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
        let request: FerryRequest = seesHops ? request.withURLAsSent : request
        let passage = Passage(layer: self, original: request)
        do {
            var response: FerryResponse<FerryBody> = try await request.load.interruptibly {
                try await Link(passage: passage, index: 0).send(request)
            }
            response.body = response.body.observing(request)
            return response
        } catch {
            // An interruption does not wait for a send in flight, so assume that it reached the server.
            if passage.sendsInFlight.load(ordering: .sequentiallyConsistent) > 0 { request.load?.noteReachedServer() }
            throw error
        }
    }
}

extension FerryRequest {
    /// The request with its URL as the server will see it: canonical, and without user, password or fragment.
    fileprivate var withURLAsSent: FerryRequest {
        guard isHTTP, let target, let exact = target.url, exact != url else { return self }
        var request: FerryRequest = self
        request.url = exact
        request.target = target
        return request
    }
}
