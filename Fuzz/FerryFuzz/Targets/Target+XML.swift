import FerryXML

extension Target {
    /// libxml2 parses, but the encodings, the framing of markup, the limits and the tree are Ferry's.
    static let xml: Target = Target(
        name: "xml",
        texts: [
            library, "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<a xml:space='preserve'><![CDATA[<]]>&#233;</a>",
            "<!DOCTYPE a [<!ENTITY e '<b>x</b>'><!-- ] --><!ATTLIST a c CDATA '>'><?p ?>]><a>&e;</a>",
            "<br />\n<?xml version='1.0'?><rss><p:d a=1 b='&'>&nbsp;& <br><P>&#1;</p></p:d><!-- -- --></rss><script>",
        ],
        binaries: { [[0xFF, 0xFE] + "<a>b</a>".utf8.flatMap { [$0, 0] }] },
        words: """
            <!-- --> <![CDATA[ ]]> <? ?> <!DOCTYPE <!ENTITY <!ATTLIST <!ELEMENT &e; %e; &#x &lt; xmlns= xmlns:p= UTF-16
            Shift_JIS standalone='yes' <a> </a> <a/> <br> </p> <rss &nbsp; &#55357; &#13; SYSTEM
            """,
        check: { input in
            var options = FerryXMLReadingOptions()
            options.maximumEntityBytes = 1 << 14
            options.replacesInvalidBytes = input.count % 5 == 0
            let strict: FerryXMLTree? = checkReading(input, options: options)
            options.isLenient = true
            let lenient: FerryXMLTree? = checkReading(input, options: options)
            // A root of `<br/>` is taken for the start of PHP's warnings.
            guard let strict, strict.root.name?.description != "br" else { return }
            expectEqual(lenient?.document.xml(), strict.document.xml(), "lenience changes no well-formed document")
        })

    private static func checkReading(_ input: [UInt8], options: FerryXMLReadingOptions) -> FerryXMLTree? {
        let whole: FerryXMLTree? = try? FerryXMLTree(parsing: input, options: options)
        let cut: FerryXMLTree? = try? wait { try await FerryXMLTree(reading: Chunks(input.pieces), options: options) }
        let text: String? = whole?.document.xml()
        expectEqual(cut?.document.xml(), text, "cuts change nothing")
        guard let whole, let text else { return nil }
        let again: FerryXMLTree = expectSuccess("what is written can be read") { try FerryXMLTree(parsing: text) }
        expectEqual(again.document.xml(), text, "a tree survives being written")
        use(whole.root.xml(.indented), whole.root.xml(.singleLine))
        return whole
    }

    static let xquery: Target = Target(
        name: "xquery",
        texts: [
            "//book[@year > 1991 and not(p:note)][last()]/ancestor-or-self::*[1] | id('b')/following::text()",
            "for $b at $i in //book let $t := $b/title where $i < 3 order by $t descending empty least "
                + "return <t y='{$b/@year}' xmlns:q='u'>{$t/text()}&amp;<!--c--></t>",
            "declare namespace q = 'u'; declare variable $v as xs:integer := 3; declare function local:f($n as item()*) "
                + "{ if ($n le 0) then 1 else $n * local:f($n - 1) }; local:f($v) (: c :)",
            #"replace('abc', '^(a|[^b-d-[c]]){1,2}?\p{L}*$', '$1', 'ix'), tokenize('a b', '\s+'), matches('', '.')"#,
            "typeswitch (1.5 idiv 2e0) case $x as xs:decimal+ return $x default return some $y in 1 to 3 satisfies $y",
            "element e { attribute a { 1 }, text { 'x' }, comment { 'c' }, processing-instruction p { 1 }, / }",
            "xs:dateTime('2026-03-01T12:00:00.5+01:00') cast as xs:date, '1' castable as xs:float?, . instance of node()",
            "substring('abc', 1.5, 2), round-half-to-even(2.5, 1), subsequence(1 to 9, 2, 3), avg((1, 2.5)) mod 2",
            "remove(insert-before((1, 2), 1, 'a'), 2), codepoints-to-string(233), translate('ab', 'a', ''), 1 div 3.0",
        ],
        words: """
            string( concat( string-join( string-length( substring-after( contains( normalize-space( upper-case( compare(
            string-to-codepoints( encode-for-uri( number( abs( floor( ceiling( round( sum( min( max( count( data(
            distinct-values( index-of( reverse( deep-equal( position() name( namespace-uri( root( lang( error(
            in-scope-prefixes( namespace-uri-for-prefix( seconds-from-time( year-from-date( xs:time( xs:double( xs:decimal(
            xs:integer( xs:untypedAtomic( preceding-sibling:: preceding:: descendant:: namespace:: parent:: union intersect
            except treat every document ordered << is eq 9223372036854775807 99999999999999999999.9 1e308 'NaN' 'INF' -0e0
            <![CDATA[ {{ &#x boundary-space \u{301}
            """
    ) { input in
        let limits = FerryXMLQueryLimits(maximumSteps: 20_000, maximumItems: 2000)
        let (query, node): (String, FerryXMLTree.Node) = (input.text, libraryTree.document)
        do { use(try FerryXPath(query).evaluate(on: node, limits: limits).xml()) } catch { use("\(error)") }
        let result: FerryXMLValue = try FerryXQuery(query).evaluate(on: node, limits: limits)
        use(result.xml(.indented), result.string, result.number, result.boolean)
        for element in result.nodes.prefix(4) where element.kind == .element {
            expectSuccess("an element that a query gives is XML") { use(try FerryXMLTree(parsing: element.xml())) }
        }
    }

    private static let library: String = """
        <?p d?><shelf xmlns:p="urn:p" xml:lang="en"><book year="1994" xml:id="b"><title>A &amp; é</title><!--c-->\
        <p:note p:n="1.5"/></book> <book year="1990" xmlns="urn:d"><title>B</title>3</book></shelf>
        """

    private static let libraryTree: FerryXMLTree = expectSuccess("the sample is XML") {
        try FerryXMLTree(parsing: library)
    }
}
