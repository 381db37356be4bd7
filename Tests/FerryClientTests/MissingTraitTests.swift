#if !FERRY_ENGINE
    import Ferry
    import Foundation
    import Testing
    @testable import FerryTestFixtures

    /// A build without the engine has none of the optional C libraries either.
    @Suite struct MissingTraitTests {
        @Test(arguments: [("br", "Brotli"), ("zstd", "Zstd")])
        func aCodingIsNotOfferedAndNamesItsTrait(coding: String, trait: String) async throws {
            let transport = Fixed(headers: ["Content-Encoding": coding], body: Data([0x28, 0xB5, 0x2F, 0xFD]))
            let error = try await failure(.decompressionFailed) {
                try await makeSession(transport).data(from: url("https://a.test/"))
            }
            #expect(error.message.contains("\(trait) trait"))
            let plain = try await makeSession(Fixed()).data(from: url("https://a.test/"))
            #expect(plain.request.headers["Accept-Encoding"] == "gzip, deflate")
        }

        @Test func anInternationalHostNamesItsTrait() async throws {
            let error = try await failure(.invalidURL) {
                try await makeSession(Fixed()).data(from: url("https://b%C3%BCcher.test/"))
            }
            #expect(error.message.contains("IDN trait"))
        }

        @Test func aCookieReachesOnlyTheHostThatSetIt() async throws {
            let session = makeSession(
                Fixed(headers: ["Set-Cookie": "a=1; Domain=co.uk", "Set-Cookie": "b=2; Domain=shop.co.uk"]))
            func cookies(sentTo host: String) async throws -> String? {
                try await session.data(from: url("https://\(host)/")).headers["Echo"]
            }
            #expect(try await cookies(sentTo: "www.shop.co.uk") == nil)
            #expect(try await cookies(sentTo: "www.shop.co.uk")?.contains("b=2") == true)
            #expect(try await cookies(sentTo: "other.co.uk") == nil)
        }
    }

    private struct Fixed: FerryTransport {
        var headers: FerryHeaders = [:]
        var body = Data()

        func send(_ request: FerryRequest) async throws -> FerryResponse<FerryBody> {
            var headers = headers
            headers["Echo"] = request.headers["Cookie"]
            return FerryResponse(status: 200, headers: headers, body: .data(body), request: request)
        }
    }
#endif
