import Ferry
import FerryImages
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct ImageLoaderTests {
    private let server: FerryFaultyServer
    private let gate = FerryFaultyServer.Gate()

    init() async throws { server = try await FerryFaultyServer() }

    private var paths: [String] { server.requests.map(\.path) }

    @Test func sizesOfOneImageShareItsDownloadButNotItsFailure() async throws {
        server.on("/a", .wait(for: gate) + .reply(body: .data(try await Samples.file("turn-6.jpg"))))
        let (loader, url) = (FerryResourceLoader<FerryImageResource>(session: FerrySession()), server.url("/a"))
        let whole = loader.request(FerryImageResource(url: url))
        let limited = loader.request(FerryImageResource(url: url, maximumPixels: 10))
        let small = loader.request(FerryImageResource(url: url, fitting: .square(50)))
        gate.open()
        #expect(try await [whole.value().size, small.value().size].map(\.description) == ["201×333", "30×50"])
        #expect(await failure { try await limited.value() }?.code == .imageTooLarge)
        #expect(paths == ["/a"] && server.requests[0].headers["accept"]?.hasPrefix("image/webp") == true)
    }

    @Test func theHTTPCacheKeepsAnImageButNotAPageInItsPlace() async throws {
        let fresh: FerryHeaders = ["Cache-Control": "max-age=600", "Content-Type": "image/jpeg"]
        let image = try await Samples.file("turn-1.jpg")
        server.on("/a", .reply("<html>Sign in", headers: fresh), .reply(headers: fresh, body: .data(image)))
        let (loader, resource) = (
            FerryResourceLoader<FerryImageResource>(session: FerrySession()), FerryImageResource(url: server.url("/a"))
        )
        let error = await failure { try await loader.value(for: resource) }
        #expect(error?.code == .unsupportedImage && error?.url == resource.url)
        #expect(try await loader.value(for: resource).size.width == 333 && loader.cachedBytes > 333 * 201 * 4)
        loader.removeCachedValues()
        #expect(loader.cachedBytes == 0 && loader.cachedValue(for: resource) == nil)
        #expect(try await loader.value(for: resource).size.width == 333 && paths.count == 2)
    }
}
