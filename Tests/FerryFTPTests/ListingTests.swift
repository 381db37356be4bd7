import FerryCore
import FerryTestSupport
import Foundation
import Testing

@testable import FerryFTP

@Suite struct ListingTests {
    static let unix = """
        total 8\r
        drwxr-xr-x   2 0 0  4096 Jan  2 03:04 .\r
        -rwsr-x--T   1 may 12 5 Dec 31 23:59  Jan 1 2020 x\r
        lrwxrwxrwx   1 owner 3 Feb 29  2020 link -> a/b\r
        crw-rw-rw-   1 root root 1,   3 Jan  2 03:04 null
        """
    static let dos = "01-31-24  12:05AM       <DIR>          My Files\r\n11-14-2023  10:13PM   1,234 a.txt\r\n"
    static let facts = """
        type=cdir; /pub
        Type=File;Size=5;Modify=20231114221320.5;UNIX.mode=0644; a; b
        type=OS.unix=slink:/Etc; link
        """

    /// As on 10 January 2024.
    func parse(_ bytes: some Sequence<UInt8>, facts: Bool = false) throws -> [FerryRemoteEntry] {
        let folder = try #require(URL(string: "ftp://localhost/pub"))
        return try ListingParser(folder: folder, now: Date(timeIntervalSince1970: 1_704_844_800))
            .entries(in: Data(bytes), areFacts: facts)
    }

    @Test func readsUnixListings() throws {
        let entries = try parse(Self.unix.utf8)
        try #require(entries.map(\.name) == [" Jan 1 2020 x", "link", "null"])
        #expect(entries.map(\.kind) == [.file, .symbolicLink, .other])
        #expect(entries.map(\.size) == [5, 3, nil])
        #expect(entries[0].permissions == 0o5750 && entries[1].linkTarget == "a/b")
        #expect(
            entries.map { $0.modificationDate?.ISO8601Format() }
                == ["2023-12-31T23:59:00Z", "2020-02-29T00:00:00Z", "2024-01-02T03:04:00Z"])
    }

    @Test func readsDOSListings() throws {
        let entries = try parse(Self.dos.utf8)
        #expect(entries.map(\.url.absoluteString) == ["ftp://localhost/pub/My%20Files/", "ftp://localhost/pub/a.txt"])
        #expect(entries.map(\.size) == [nil, 1234])
        #expect(
            entries.map { $0.modificationDate?.ISO8601Format() } == ["2024-01-31T00:05:00Z", "2023-11-14T22:13:00Z"])
    }

    @Test func readsFacts() throws {
        let entries = try parse(Self.facts.utf8, facts: true)
        try #require(entries.map(\.name) == ["a; b", "link"])
        #expect(entries[0].modificationDate?.timeIntervalSince1970 == 1_700_000_000)
        #expect(entries[0].permissions == 0o644 && entries[1].linkTarget == "/Etc")
    }

    @Test func aNameThatIsNotUTF8KeepsItsURL() throws {
        #expect(try parse(Array("type=file; caf".utf8) + [0xE9], facts: true).first?.url.path() == "/pub/caf%E9")
    }

    @Test(arguments: ["<html>", "-rw-r--r-- 1 a b 5 Jan 1 2020 ../up"])
    func aLineThatIsNoEntryIsAnError(line: String) async {
        await expectFailure(.decodingFailed) { try parse(line.utf8) }
    }

    @Test func damagedListingsNeverLeadOutOfTheFolder() {
        var generator = SeededGenerator(seed: 7)
        let noise = Array(" /.:-9;=\n".utf8) + [0, 255]
        for round in 0..<900 {
            var bytes = Array([Self.unix, Self.dos, Self.facts][round % 3].utf8)
            let place = Int.random(in: 0..<bytes.count - 3, using: &generator)
            bytes.replaceSubrange(place..<place + round % 4, with: noise.shuffled(using: &generator).prefix(2))
            for entry in (try? parse(bytes, facts: round % 3 == 2)) ?? [] {
                #expect(entry.url.standardized.path().split(separator: "/").count == 2)
            }
        }
    }
}
