import Ferry
import FerryJSON
import FerryTestSupport
import Foundation
import Testing

@Suite struct ChatMemoryShortageTests {
    @Test func noMemoryToCheckAPasswordIsNotAWrongPassword() async throws {
        let cave = try await Cave()
        let ann = try await cave.signUp("Ann")
        // Her hash now asks for 1 GiB, and the server may have only half of that.
        let change =
            { "UPDATE chatters SET password_hash = replace(password_hash, 'm=\($0),', 'm=\($1),')" }
            as (Int, Int) -> String
        try await cave.database.run(change(8, 1 << 20))
        let cap = try TestProcess.addressSpace(of: cave.process.pid) + (512 << 20)
        try await ChildProcess.run("prlimit", ["--pid", "\(cave.process.pid)", "--as=\(cap)"]).checked()
        #expect(try await ann.send("GET /account").expecting(503).text("detail").contains("enough memory"))
        try await cave.database.run(change(1 << 20, 8))
        #expect(try await ann.get("/account").text("name") == "Ann")
    }
}
