import FerryTestSupport
import Foundation
import Testing

@Suite struct NotesClientTests {
    @Test func twoRefusedRequestsShareOneRefreshAndAnErrorBodyIsTyped() async throws {
        let result = try await ChildProcess.run(TestProcess.builtProduct("NotesClient").path)
        #expect(
            try result.checked().output == """
                c++ & swift: Try the interop
                home: Water the fern
                Token refreshes: 1
                Added: Buy milk
                Refused (emptyText): A note needs text

                """)
    }
}
