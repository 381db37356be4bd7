import CFerryLibXML2
import FerryXML
import Foundation
import Testing

@Suite struct XMLMemoryShortageTests {
    @Test func anAllocationThatSucceedsAtASecondTryHidesNoFault() async {
        await #expect(processExitsWith: .success) {
            #expect(throws: Never.self) { try FerryXMLTree(parsing: "<a/>") }
            xmlMemSetup(
                { free($0) },
                { size in
                    defer { errno = ENOMEM }
                    return malloc(size)
                }, { realloc($0, $1) }, { $0.flatMap { strdup($0) } })
            let mismatch = #expect(throws: FerryXMLError.self) { try FerryXMLTree(parsing: "<a></b>") }
            #expect(mismatch?.code == .malformed)
        }
    }

    @Test func libxml2RunningOutOfMemoryIsNotCalledMalformed() async {
        await #expect(processExitsWith: .success) {
            let (long, short) = (String(repeating: "x", count: 100_000), String(repeating: "x", count: 1000))
            let documents = [
                "<a b='\(long)'/>", "<a><!--\(long)--></a>",
                "<!DOCTYPE a [<!ENTITY e '\(short)'>]><a b='\(String(repeating: "&e;", count: 100))'/>",
            ]
            for document in documents { _ = try FerryXMLTree(parsing: document) }
            // Asking for too much makes the real allocator fail, errno and all.
            xmlMemSetup(
                { free($0) }, { malloc($0 > 50_000 ? .max : $0) }, { realloc($0, $1 > 50_000 ? .max : $1) },
                { $0.flatMap { strdup($0) } })
            for document in documents {
                let error = #expect(throws: FerryXMLError.self) { try FerryXMLTree(parsing: document) }
                #expect(error?.code == .limitExceeded && error?.message.contains("not enough memory") == true)
            }
            let mismatch = #expect(throws: FerryXMLError.self) { try FerryXMLTree(parsing: "<a></b>") }
            #expect(mismatch?.code == .malformed)
        }
    }
}
