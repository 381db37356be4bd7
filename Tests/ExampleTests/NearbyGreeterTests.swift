import FerryTestSupport
import Foundation
import Testing

@Suite struct NearbyGreeterTests {
    @Test func oneHostFindsAndCallsAnother() async throws {
        let greeter = try TestProcess.builtProduct("NearbyGreeter").path
        let network = try await TestNetwork()
        let (client, server) = (try await network.addHost(), try await network.addHost())
        let service = try server.start(greeter, ["serve", "Kitchen"])
        #expect(try await service.firstLine() == "Serving as Kitchen")
        #expect(try await client.run(greeter, ["call", "Zoë"]).checked().output == "Kitchen says: Hello, Zoë\n")
        withExtendedLifetime((network, service)) {}
    }
}
