import FerryPropertyList
import FerryTestSupport
import Foundation
import Testing

@Suite(.enabled(if: PublicSuites.areAvailable, "FERRY_SUITES is not set")) struct PropertyListSuiteTests {
    private func lists(in suite: String) throws -> [String: List] {
        try PublicSuites.files(in: "\(suite)/plists").mapValues { try List(parsing: Data(contentsOf: $0)) }
    }

    @Test func foundationsPairsAgree() throws {
        let lists = try lists(in: "plist-swift-foundation")
        let (xml, binary) = (
            lists["Generic_XML_Properties.plist"]?.dictionary, lists["Generic_XML_Properties_Binary.plist"]?.dictionary
        )
        #expect(
            try #require(xml).count == 3 && xml?.count == binary?.count
                && xml?.allSatisfy { binary?[$0.key] == $0.value } == true)
        let escapes = try #require(lists["test_oldStylePlist_getSlashedChars_octal.plist"])
        #expect(escapes.array?.count == 580)
        #expect(escapes == lists["test_oldStylePlist_getSlashedChars_octal_expected.plist"])
    }

    @Test func whatPlistlibReadsOfDDPlistIsReadTheSame() async throws {
        let files = try PublicSuites.files(in: "plist-dd/plists")
        let pairs = try files.values.map {
            [$0.path, try List(parsing: Data(contentsOf: $0)).serialized(as: .binary).base64EncodedString()]
        }
        let script = """
            import base64, json, plistlib, sys
            for path, ours in json.load(sys.stdin):
                try: theirs = plistlib.load(open(path, 'rb'))
                except Exception: continue
                print('same' if repr(theirs) == repr(plistlib.loads(base64.b64decode(ours))) else path)
            """
        let result = try await ChildProcess.run("python3", ["-c", script], input: JSONEncoder().encode(pairs)).checked()
        #expect(files.count == 26)
        #expect(result.output == String(repeating: "same\n", count: 10))
    }

    @Test func theRestOfDDPlistHasItsValues() throws {
        let lists = try lists(in: "plist-dd")
        func named(_ prefix: String) -> [List] { lists.filter { $0.key.hasPrefix(prefix) }.map(\.value) }
        var ticked = try #require(lists["test1.plist"]?.dictionary)
        ticked["key&B"] = "value&B ✅"
        #expect(named("test-xml-utf") == Array(repeating: .dictionary(ticked), count: 8))

        let unicode: List = [
            "path": "JÔÖú@2x.jpg", "Key QO\u{302}O\u{308}ª@2x \u{4321}": "QÔÖú@2x 啕.jpg", "quoted": "もじれつ",
            "not_quoted": "クオート無し",
            "with_escapes": "\"\\\":\n拡張文字ｷﾀｱｱｱ", "with_u_escapes": " 幸",
        ]
        #expect(named("test-ascii-utf") == Array(repeating: unicode, count: 5))
        #expect(
            lists["test-ascii.plist"] == ["key&B": "value&B==", "key2": "strangestring\\\"", "key3": "strangestring\\"])

        var typed = try #require(lists["test1.plist"]?.dictionary)
        #expect(lists["test1-ascii-gnustep.plist"] == .dictionary(typed))
        var untyped = typed
        typed["data"] = .data(Data([0xAA, 0xAA, 0xBB, 0xBB, 0xCC, 0xCC]))
        #expect(lists["test1-ascii-gnustep-base64.plist"] == .dictionary(typed))
        (untyped["date"], untyped["array"]) = ("2011-11-28T09:21:30Z", ["YES", "NO", "87", "3.14159"])
        #expect(lists["test1-ascii.plist"] == .dictionary(untyped))
        untyped["key&B"] = "Multi\n\t   line\n\t   string"
        #expect(lists["test1-ascii-multiline-handling.plist"] == .dictionary(untyped))
    }
}
