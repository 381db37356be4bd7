import FerryCore
import Foundation
import Testing

@Suite struct HeadersTests {
    @Test func keepsOrderAndRepeatsAndIgnoresCase() throws {
        var headers: FerryHeaders = ["A": "1", "b": " 2\t", "a": "3", "Cookie": "x=1", "cookie": "y=2"]
        #expect(headers["a"] == "1, 3" && headers["B"] == "2" && headers["COOKIE"] == "x=1; y=2")
        #expect(headers.values(for: "A") == ["1", "3"] && headers["c"] == nil)
        let copy = headers
        headers["A"] = "4"
        headers["Cookie"] = nil
        try headers.append("B", "")
        #expect(headers.map { "\($0.name):\($0.value)" } == ["A:4", "b:2", "B:"])
        #expect(headers == ["a": "4", "B": "2", "b": ""] && copy.count == 5)
    }

    @Test(arguments: [("", "v"), ("a b", "v"), ("a:", "v"), ("é", "v"), ("a", "1\r\nb: 2"), ("a", "1\n"), ("a", "\0")])
    func refusesABadField(name: String, value: String) throws {
        var headers = FerryHeaders()
        #expect(throws: FerryError.self) { try headers.append(name, value) }
        #expect(headers.isEmpty)
        headers[name] = value
        #expect(throws: FerryError.self) { try headers.validate() }
        var merged: FerryHeaders = ["Other": "1"]
        merged.addMissing(from: headers)
        #expect(throws: FerryError.self) { try merged.validate() }
        headers[name] = nil
        try headers.validate()
    }

    @Test func tokenBytesAreThoseOfRFC9110() {
        let expected = "!#$%&'*+-.0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ^_`abcdefghijklmnopqrstuvwxyz|~"
        #expect((0...UInt8.max).filter(\.isTokenByte) == Array(expected.utf8))
    }

    @Test func defaultsFillOnlyMissingNames() {
        var headers: FerryHeaders = ["accept": "a/b"]
        headers.addMissing(from: ["Accept": "*/*", "Via": "1, Two", "Via": ",3"])
        #expect(headers["Accept"] == "a/b" && headers.tokens(in: "via") == ["1", "two", "3"])
    }

    @Test func descriptionsAndDumpsHideSecrets() throws {
        let headers: FerryHeaders = ["Authorization": "hush", "Set-Cookie": "hush", "X-API-Key": "hush", "A": "shown"]
        let request = FerryRequest(url: try url("http://u:hush@a.test/?hush"), headers: headers, body: .text("hush"))
        var error = FerryError(.cannotConnect, "Refused")
        error.url = request.url
        var text = "\(headers) \(request) \(error)"
        dump(
            (request, headers, error, FerryResponse(status: 200, headers: headers, body: 1, request: request)),
            to: &text)
        #expect(!text.contains("hush") && text.contains("A: shown"))
    }

    @Test(
        arguments: [
            ("0", 0), ("007", 7), ("9223372036854775807", .max), ("9223372036854775808", nil), ("", nil), ("1 ", nil),
            ("92233720368547758070", nil), ("-1", nil),
        ] as [(String, Int64?)])
    func readsDecimalsUpToTheLargest(text: String, value: Int64?) {
        #expect(text.withBytes(\.decimalValue) == value)
    }
}
