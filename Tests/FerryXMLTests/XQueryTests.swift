import FerryTestSupport
import FerryXML
import Foundation
import Testing

@Suite struct XQueryTests {
    let shop: FerryXMLTree.Node

    init() throws {
        shop = try FerryXMLTree(
            parsing: """
                <shop xmlns:x="urn:x"><book year="1999"><title>B</title><price>9.5</price></book>\
                <book year="2005"><title>A</title><price>30</price><x:note>n</x:note></book><Return>r</Return></shop>
                """
        ).document
    }

    private func failure(_ query: String, limits: FerryXMLQueryLimits = .init()) -> FerryXMLQueryError? {
        #expect(throws: FerryXMLQueryError.self) { try FerryXQuery(query).evaluate(on: shop, limits: limits) }
    }

    @Test(arguments: [
        (
            "For $b In //book Where $b/price > 5 AND $b/@year Order by $b/title Descending Return string($b/title)",
            "B A"
        ),
        ("LET $s := /shop RETURN If (Some $r in $s/Return Satisfies $r) Then $s/Return/text() Else 0", "r"),
        ("for $b at $i in //book return <b n='{$i}'>{data($b/x:note)}</b>", #"<b n="1"/><b n="2">n</b>"#),
        (
            "xs:int(' +7 '), xs:byte(-128.9), xs:unsignedByte(255e0), xs:long(true()), xs:nonNegativeInteger('-0')",
            "7 -128 255 1 0"
        ),
        (
            "xs:byte(127) + 1, abs(xs:byte(-128)), max((xs:byte(1), 1000)), round-half-to-even(xs:byte(126), -1)",
            "128 128 1000 130"
        ),
        (
            "xs:byte(1) instance of xs:long, xs:byte(1) instance of xs:unsignedByte, 1 instance of xs:int, xs:integer(xs:int(1)) instance of xs:int",
            "true false false false"
        ),
        (
            "128 castable as xs:byte, 0 castable as xs:positiveInteger, '1.0' castable as xs:int, 1e99 castable as xs:long, '\("9" * 50)' castable as xs:unsignedLong",
            "false false false false false"
        ),
        (
            "declare function local:f($n as xs:short, $x as xs:float) { $n to $x idiv 1 }; local:f(<a>1</a>, xs:int(2))",
            "1 2"
        ),
        ("number(xs:anyURI('1')), number(xs:date('2020-01-01')), number('1')", "NaN NaN 1"),
        ("//book/@year", #"year="1999" year="2005""#), ("'a<b'", "a&lt;b"),
        ("0.1 + 0.2, 1 div 3, 7 idiv 2, -7 mod 2, 1e6, 1e-7", "0.3 0.333333333333333333 3 -1 1.0E6 1.0E-7"),
        ("sum(//price), avg((1, 2)), min(//@year), max(('a', 'b')), sum(())", "39.5 1.5 1999 b 0"),
        ("round(-2.5), floor(-0.5), ceiling(1.2), abs(-3), round-half-to-even(2.5)", "-2 -1 2 3 2"),
        ("round-half-to-even(2.675, 2), round-half-to-even(2.675e0, 2), round-half-to-even(250, -2)", "2.68 2.67 200"),
        (
            "distinct-values((1, 1.0, 1e0, '1', 'é', 'e\u{301}'))[position() < 3], count(distinct-values(('é', 'e\u{301}')))",
            "1 1 2"
        ),
        (
            "index-of((5, 6, 5), 5), insert-before((1, 2), 0, 9), remove((1, 2), 2), subsequence(1 to 9, 8)",
            "1 3 9 1 2 1 8 9"
        ),
        ("upper-case('straße'), string-join(('a', 'b'), '-'), encode-for-uri('é /~')", "STRASSE a-b %C3%A9%20%2F~"),
        ("string-join(tokenize(' a, b,,c', ',\\s*'), '|'), matches('Abc', '^a[a-z-[x]]{2}$', 'i')", " a|b||c true"),
        (
            "replace('abracadabra', 'a(.*?)a', '[$1]'), replace('ab', '(a)|(b)', '$2\\$'), matches('', '(a*)*')",
            "[br]c[d]bra $b$ true"
        ),
        (
            "xs:date('2024-02-29') < xs:date('2024-03-01'), xs:dateTime('2024-12-31T24:00:00-05:00')",
            "true 2025-01-01T00:00:00-05:00"
        ),
        (
            "month-from-date(<d>1969-07-20</d>), seconds-from-time(xs:time('01:02:03.50')), '1x' castable as xs:integer",
            "7 3.5 false"
        ),
        (
            "declare function local:f($n) { if ($n < 2) then 1 else $n * local:f($n - 1) }; local:f(20)",
            "2432902008176640000"
        ),
        ("element {'a'} {attribute b {1, 2}, text {'c'}, comment {'d'}}", #"<a b="1 2">c<!--d--></a>"#),
        ("<a b='{namespace-uri(<p:c/>)}' xmlns:p='urn:p'/>", #"<a xmlns:p="urn:p" b="urn:p"/>"#),
        ("(//book/title except //book[1]/*)/text(), //book[1] << //book[2]", "Atrue"),
    ])
    func evaluates(query: String, expected: String) throws { #expect(try shop.xquery(query).xml() == expected) }

    @Test func externalVariablesStayText() throws {
        let query = try FerryXQuery("declare variable $n as xs:double external; <a b='{$text}'>{$text, $n, $list}</a>")
        let variables: [String: FerryXMLValue] = [
            "text": "\"/><x>{1}", "n": 2, "list": FerryXMLValue(joining: [true, 1.5]),
        ]
        #expect(
            try query.evaluate(variables: variables).xml()
                == #"<a b="&quot;/&gt;&lt;x&gt;{1}">"/&gt;&lt;x&gt;{1} 2 true 1.5</a>"#)
        #expect(throws: FerryXMLQueryError.self) { try shop.xquery("<a>{$text}</a>", variables: ["text": "\u{1B}"]) }
    }

    @Test(arguments: [
        ("doc('a.xml')", "doc"), ("xs:duration('P1D')", "xs:duration"), ("import module 'm'; 1", "module"),
        ("validate { <a/> }", "validate"), ("for $a in 1 group by $a return $a", "group by"), ("'a' || 'b'", "||"),
        ("map { 1: 2 }", "map"), ("contains('a', 'A', 'urn:caseless')", "urn:caseless"), ("(# p #) { 1 }", "pragma"),
        ("current-date() - current-date()", "duration"), ("matches('aa', '(a)\\1')", "back-reference"),
        ("9223372036854775807 + 1", "64-bit range"), ("0.0000000000000000001", "18 places"),
        ("xs:date('12024-01-01')", "year"),
    ])
    func refusesByName(query: String, name: String) {
        let error = failure(query)
        #expect(error?.code == .unsupported && error?.message.contains(name) == true, "\(String(describing: error))")
    }

    static let costly: [String: String] = [
        "a long range": "count(-9223372036854775807 to 9223372036854775807)",
        "nested loops": "some $a in 1 to 999, $b in 1 to 999, $c in 1 to 999 satisfies $a < 0",
        "doubled text": "let $s := 'x' " + "let $s := concat($s, $s) " * 60 + "return $s",
        "doubled sequences": "let $s := 1 " + "let $s := ($s, $s) " * 60 + "return $s",
        "doubled trees": "let $s := 1 " + "let $s := <a>{$s, $s}</a> " * 60 + "return $s",
        "nested predicates": "//*" + "[count(ancestor-or-self::*//*" * 20 + ") > 0]" * 20,
        "backtracking": "matches('\("a" * 60)', '(a+)+b')",
        "a repeated pattern": "matches('a', '((a{999}){999}){999}')",
        "parentheses": "(" * 50_000, "elements": "<a>" * 50_000, "attributes": "<a b='{" * 50_000,
        "groups": "matches('a', '\("(" * 5000)')", "variables": "let $a := 1 " * 2000 + "return $a",
        "length": " " * 2_000_000,
    ]

    @Test(arguments: costly.keys.sorted()) func refusesWhatCostsTooMuch(name: String) throws {
        #expect(
            failure(try #require(Self.costly[name]), limits: FerryXMLQueryLimits(maximumSteps: 200_000))?.code
                == .limitExceeded)
    }

    @Test(arguments: [256 << 10, 8 << 20]) func neverOverflowsTheStack(size: Int) async {
        let codes = await withCheckedContinuation { continuation in
            let thread = Thread {
                let queries = [
                    "declare function local:f($n) { <a>{local:f($n + 1)}</a> }; local:f(1)",
                    "-(" * 250 + "1" + ")" * 250,
                    "for $a in 1 " * 1000 + "return $a", "<a b='{" * 120 + "1" + "}'/>" * 120,
                ]
                continuation.resume(
                    returning: queries.map { query in
                        do { _ = try FerryXQuery(query).evaluate() } catch {
                            return (error as? FerryXMLQueryError)?.code
                        }
                        return nil
                    } as [FerryXMLQueryError.Code?])
            }
            thread.stackSize = size
            thread.start()
        }
        #expect(codes[0] == .limitExceeded)
        #expect(codes.dropFirst().allSatisfy { $0 == nil || $0 == .limitExceeded && size < 1 << 20 }, "\(codes)")
    }

    @Test func longChainsAreNotDeep() throws {
        #expect(try shop.xquery("1" + " + 1" * 3000).number == 3001)
        #expect(try shop.xpath("." + "/." * 3000 + "/shop" + "[1]" * 1000).nodes.count == 1)
    }

    @Test func stopsWhenCancelled() async {
        let task = Task {
            try FerryXQuery("some $a in 1 to 99999, $b in 1 to 99999 satisfies $a < 0").evaluate(
                limits: .init(maximumSteps: .max))
        }
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
    }

    /// Every operator and function of numbers or positions, on the values at which arithmetic traps.
    @Test func extremeValuesGiveAResultOrAnError() throws {
        let values = try [
            "0", "-1", "9223372036854775807", "-9223372036854775807 - 1", "99999999999999999999.999999999999999999",
            "-99999999999999999999.5", "0.000000000000000001", "1e308", "-1e-320", "0e0 div 0", "-1e0 div 0",
            "xs:float(3e38)",
            "()", "'x'", "<a>1e400</a>",
        ].map { try FerryXQuery($0).evaluate() }
        let queries = try
            (["+", "-", "*", "div", "idiv", "mod", "to", "=", "lt"].map { "$a \($0) $b" }
            + [
                "abs", "floor", "ceiling", "round", "xs:integer", "xs:decimal", "xs:byte", "xs:unsignedLong",
                "codepoints-to-string", "-",
            ].map {
                "\($0)($a)"
            }
            + ["sum", "avg", "max", "distinct-values"].map { "\($0)(($a, $b))" } + [
                "round-half-to-even($a, $b)", "substring('abc', $a, $b)", "subsequence((1, 2), $a, $b)",
                "remove((1, 2), $a)",
                "insert-before((1, 2), $a, $b)", "(1, 2)[$a]",
            ]).map { try FerryXQuery($0) }
        var answered = 0
        for query in queries {
            for a in values {
                for b in values {
                    do {
                        _ = try query.evaluate(variables: ["a": a, "b": b]).xml()
                        answered += 1
                    } catch is FerryXMLQueryError {}
                }
            }
        }
        #expect(answered > queries.count * values.count * values.count / 2)
    }
}
