import FerryJSON
import FerryTestSupport
import Foundation
import Testing

@Suite struct JSONMemoryShortageTests {
    @Test func aValueThatOutgrowsMemoryIsAnError() async {
        await #expect(processExitsWith: .success) {
            let text = Data(("[" + String(repeating: "0,", count: 300_000) + "0]").utf8)
            var usual = rlimit()
            getrlimit(__rlimit_resource_t(RLIMIT_AS.rawValue), &usual)
            var capped = rlimit(rlim_cur: rlim_t(try TestProcess.addressSpace()), rlim_max: usual.rlim_max)
            var blocks = [UnsafeMutableRawPointer]()
            blocks.reserveCapacity(4096)
            let spare = malloc(1 << 20)
            try #require(setrlimit(__rlimit_resource_t(RLIMIT_AS.rawValue), &capped) == 0)
            // The allocator holds far more in reserve than the 4 MiB that the text's tokens need.
            while let block = malloc(1 << 20) { blocks.append(block) }
            free(spare)
            let result = Result { try FerryJSONDecoder().decode([Int].self, from: text) }
            setrlimit(__rlimit_resource_t(RLIMIT_AS.rawValue), &usual)
            let error = #expect(throws: FerryJSONError.self) { try result.get().count }
            #expect(error?.code == .limitExceeded && error?.message.contains("not enough memory") == true)
        }
    }
}
