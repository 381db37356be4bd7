import FerryCore
import Foundation
import Testing

@testable import FerryDiscovery

@Suite struct ServiceTests {
    @Test(
        arguments: [
            ("kitchen.local", "http://kitchen.local:80/"), ("a@b.local", nil), ("a:80/b.local", nil), ("a:80/?b", nil),
            ("a:80/#b", nil), ("a b.local", nil),
        ] as [(String, String?)])
    func aURLHoldsOnlyTheHostAndPort(host: String, expected: String?) throws {
        let id = try FerryService.ID(name: "Kitchen", type: FerryServiceType("_http._tcp"))
        let service = FerryService(id: id, host: host, port: 80, addresses: [], txt: FerryTXTRecord())
        #expect(service.url()?.absoluteString == expected && service.name == "Kitchen")
    }
}
