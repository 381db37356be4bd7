import Ferry
import Foundation
import Testing

@testable import FerryTestFixtures

extension FerryCookieJar {
    func header(for place: URL) -> String {
        cookies(for: place).map { $0.name.isEmpty ? $0.value : "\($0.name)=\($0.value)" }.joined(separator: "; ")
    }

    func header(for place: String) throws -> String { header(for: try url(place)) }

    func receive(_ fields: String..., from place: String) throws {
        for field in fields { setCookies(from: ["Set-Cookie": field], for: try url(place)) }
    }
}

@Suite(.needsSuites) struct CookieSuiteTests {
    /// Where RFC 6265bis differs from RFC 6265, for which the suite was written: it keeps cookies without a name, and
    /// counts an empty Domain.
    static let changes = [
        "0004": "foo", "0021": "a=b; x; c=d", "0023": "foo", "0024": "foo", "0025": "foo", "0026": "foo", "0027": "bar",
        "0028": "foo", "CHROMIUM0009": "BLAHHH", "CHROMIUM0010": #""BLA\"HHH""#, "CHROMIUM0012": "ABC",
        "MOZILLA0012": #"test="fubar! = foo; five"#, "MOZILLA0014": "six", "MOZILLA0015": "seven",
        "MOZILLA0016": "eight", "MOZILLA0017": "eight; test=six", "NAME0017": "a=bar", "NAME0023": "foo",
        "NAME0025": "==a=bar", "NAME0028": "a", "NAME0031": #""foo"#, "NAME0032": #""foo\"bar"#, "NAME0033": "aaa",
        "OPTIONAL_DOMAIN0042": "foo=bar",
    ]

    #if FERRY_ENGINE
        @Test func passesEveryEnabledHTTPStateCase() throws {
            struct Case: Decodable {
                enum CodingKeys: String, CodingKey {
                    case test, received, sent
                    case sentTo = "sent-to"
                }

                let test: String
                let received: [String]
                let sent: [[String: String]]
                let sentTo: String?
            }
            let cases = try JSONDecoder().decode([Case].self, from: Suites.data("http-state/parser.json"))
                .filter { !$0.test.hasPrefix("DISABLED") }
            let source = "http://home.example.org:8888/cookie-parser"
            for item in cases {
                let jar = FerryCookieJar(path: nil) { Date(timeIntervalSince1970: 1_420_070_400) }
                for field in item.received { try jar.receive(field, from: source) }
                let place = try #require(URL(string: item.sentTo ?? "/cookie-parser-result", relativeTo: url(source)))
                let original = item.sent.map { "\($0["name"] ?? "")=\($0["value"] ?? "")" }.joined(separator: "; ")
                #expect(jar.header(for: place) == Self.changes[item.test] ?? original, "\(item.test)")
            }
            #expect(cases.count == 218)
        }
    #endif

    @Test(arguments: [("examples", 15), ("bsd-examples", 55)]) func readsDates(name: String, count: Int) throws {
        let lines = String(decoding: try Suites.data("http-state/dates/\(name).json"), as: UTF8.self)
            .split(separator: "\n").filter { !$0.hasPrefix("//") }
        let cases = try JSONDecoder().decode([[String: String?]].self, from: Data(lines.joined().utf8))
        for item in cases {
            let text = try #require(item["test"] ?? nil)
            let expected = try (item["expected"] ?? nil).map { try #require(HTTPDate.parse($0)) }
            #expect(CookieDate.parse(ArraySlice(text.utf8)) == expected, "\(text)")
        }
        #expect(cases.count == count)
    }

    #if FERRY_ENGINE
        @Test func findsRegistrableDomains() throws {
            let list = PublicSuffixList(path: "\(try #require(Suites.root))/public-suffix/public_suffix_list.dat")
            let rows = String(decoding: try Suites.data("public-suffix/tests.txt"), as: UTF8.self)
                .split(separator: "\n").filter { !$0.hasPrefix("//") }.map { $0.split(separator: " ") }
            func host(_ name: Substring) throws -> String? {
                name == "null"
                    ? nil : try RequestTarget(url: #require(URL(lenient: "http://\(name)/".utf8))).origin.host
            }
            for row in rows { #expect(try list.registrableDomain(of: host(row[0]) ?? "") == host(row[1]), "\(row)") }
            #expect(rows.count == 78)
        }
    #endif
}
