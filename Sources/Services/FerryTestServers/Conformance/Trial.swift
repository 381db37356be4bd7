import FerryCore
import FoundationEssentials

/// The transport and server of one check, and the ways to judge them.
struct Trial: Sendable {
    struct Shortfall: Error, CustomStringConvertible {
        let description: String
    }

    let transport: any FerryTransport
    let server: FerryFaultyServer

    func request(
        _ target: String = "/", method: FerryMethod = .get, headers: FerryHeaders = [:], body: FerryBody? = nil
    ) -> FerryRequest {
        FerryRequest(url: server.url(target), method: method, headers: headers, body: body)
    }

    /// Sends a request, and reads the whole response.
    @discardableResult
    func load(_ request: FerryRequest) async throws -> FerryResponse<Data> {
        let response: FerryResponse<FerryBody> = try await transport.send(request)
        return response.replacingBody(with: try await response.body.collect(upTo: 64 << 20))
    }

    func expect<Value: Equatable>(_ what: String, _ actual: Value, is expected: Value) throws {
        guard actual == expected else { throw Shortfall(description: "\(what) was \(actual), not \(expected)") }
    }

    /// The error that loading `request` throws, which must have one of `codes`.
    @discardableResult
    func expectFailure(of request: FerryRequest, as codes: FerryError.Code...) async throws -> FerryError {
        let wanted: String = codes.map(\.rawValue).joined(separator: " or ")
        do {
            try await load(request)
        } catch let error as FerryError where codes.contains(error.code) {
            return error
        } catch {
            let kind: String = (error as? FerryError)?.code.rawValue ?? "\(type(of: error))"
            throw Shortfall(description: "the load failed with \(kind), not with \(wanted): \(error)")
        }
        throw Shortfall(description: "the load succeeded, and should have failed with \(wanted)")
    }

    func expectCancellation(of task: Task<Void, any Error>) async throws {
        task.cancel()
        guard case .failure(let error) = await task.result else {
            throw Shortfall(description: "the cancelled load succeeded")
        }
        guard error is CancellationError else {
            throw Shortfall(description: "the cancelled load threw \(type(of: error)), not CancellationError")
        }
    }
}
