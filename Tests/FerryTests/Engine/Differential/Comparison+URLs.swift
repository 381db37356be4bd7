import Ferry

extension Comparison {
    private static let keepsCase = "Newer curl puts escapes in upper case, which can break a signature."
    private static let asBrowsers = "It is read as the WHATWG URL standard has it."
    private static let hexCase = "curl leaves such bytes raw, or escapes them in lower case."
    private static let backslash = "RFC 3986 does not make a backslash a slash, and wants it escaped."
    private static let mustBeEscaped = "RFC 3986 wants it escaped, and browsers do not send it raw."
    /// A path and query that a program gives to `URL(string:)`.
    private static func target(_ given: String, sentAs sent: String? = nil) -> Self {
        Self(
            name: "the target \(given)", expected: .response("200 \(sent ?? given)"),
            urls: ["http://www.ferry.test:PORT" + given])
    }

    private static func host(_ given: String, sentAs sent: String) -> Self {
        Self(
            name: "the host \(given)", expected: .response("200 \(sent):PORT"), urls: ["http://\(given):PORT/"],
            shows: ["host"])
    }

    private static func redirect(_ name: String, fields: String, status: Int = 302, _ expected: Expectation) -> Self {
        let bytes = "HTTP/1.1 \(status) Moved\r\n\(fields)Content-Length: 0\r\n\r\n"
        return Self(
            name: name, expected: expected, urls: ["http://www.ferry.test:PORT/a/b?q"], replies: [Reply(bytes: bytes)],
            shows: ["host", ":target"])
    }

    private static func location(_ value: String, leadsTo target: String? = nil, at host: String = "www.ferry.test")
        -> Self
    {
        redirect(
            "the Location \(value.debugDescription)", fields: "Location: \(value)\r\n",
            .response("200 \(host):PORT \(target ?? value)"))
    }

    static var urls: [Self] {
        [
            target("/p?ids=[5,6]&f[a]=b|c"),
            target("/p?ids=[5,6]&f[a]=b|c").overTLS.with { $0.speaksHTTP2 = true },
            target("/p?raw=[1]&escaped=%5B1%5D&sig=a%2Fb%2b"),
            target("/p?q={a}^`\\"),
            target("/p[1]/%5B2%5D"),
            target("/a|b")
                .except(.chromium, because: "It is sent as given, as by curl and the WHATWG URL standard."),
            target("/{a}^`", sentAs: "/%7Ba%7D%5E%60")
                .except(.curl, because: mustBeEscaped),
            target("/a\\b", sentAs: "/a%5Cb")
                .except(.curl, .chromium, because: backslash),
            target("/p?q=\"<a>\"", sentAs: "/p?q=%22%3Ca%3E%22")
                .except(.curl, because: mustBeEscaped),
            target("/p?q='a'")
                .except(.chromium, because: "RFC 3986 allows an apostrophe in a query."),
            target("/100%/%zz?q=100%&r=%u00e9"),
            target("/%7e%2f%41?%7e%2f%41")
                .except(.curl, because: keepsCase),
            target("/!$&()*+,;=:@~?!$&()*+,;=:@~/?"),
            target("/a b%20c?d e%2F", sentAs: "/a%20b%20c?d%20e%2F")
                .except(.curl, because: mustBeEscaped),
            target("/é%20", sentAs: "/%C3%A9%20")
                .except(.curl, because: hexCase),
            target("/p?é", sentAs: "/p?%C3%A9")
                .except(.curl, because: hexCase),
            target("/a/./b/../c/..", sentAs: "/a/"),
            target("/../a?b/../c", sentAs: "/a?b/../c"),
            target("/a/%2e%2e/b")
                .except(
                    .curl, .chromium,
                    because: "RFC 3986 5.2.4 removes only literal dots, and a signature may cover the escapes."),
            target("//a//b"),
            target("/p?")
                .except(.curl, because: "An empty query is not the same as none (RFC 3986 6.2.3)."),
            target("?q", sentAs: "/?q"),
            target("/p?[a]#b[c]#d", sentAs: "/p?[a]"),
            host("WWW.Ferry.Test", sentAs: "www.ferry.test")
                .except(.curl, because: "RFC 3986 6.2.2.1 writes a host in lower case."),
            host("www.ferry.test.", sentAs: "www.ferry.test."),
            host("my_app.ferry.test", sentAs: "my_app.ferry.test"),
            host("-a-.ferry.test", sentAs: "-a-.ferry.test"),
            host("%77ww.ferry.test", sentAs: "www.ferry.test"),
            host("Bücher.ferry.test", sentAs: "xn--bcher-kva.ferry.test"),
            host("faß.ferry.test", sentAs: "xn--fa-hia.ferry.test"),
            host("☃.ferry.test", sentAs: "xn--n3h.ferry.test"),
            host("a_b.bücher。ferry.test", sentAs: "a_b.xn--bcher-kva.ferry.test"),

            host("127.1", sentAs: "127.0.0.1"),
            host("2130706433", sentAs: "127.0.0.1"),
            host("0x7F.0.0.1", sentAs: "127.0.0.1"),
            host("0177.0.0.01", sentAs: "127.0.0.1"),
        ]
    }

    static var locations: [Self] {
        let other = "other.ferry.test"
        return [
            location("/p?ids=[5,6]&f[a]=b|c"),
            location("/p?raw=[1]&escaped=%5B1%5D&sig=a%2Fb%2b")
                .except(.curl, because: keepsCase),
            location("c[1]%41?{d}%41", leadsTo: "/a/c[1]%41?{d}%41"),
            location("?x=[%20]", leadsTo: "/a/b?x=[%20]"),
            location("?x", leadsTo: "/a[%20]/b?x").with { $0.urls = ["http://www.ferry.test:PORT/a[%20]/b"] },
            location("/100%?q=%"),
            location("/c", at: "xn--bcher-kva.ferry.test").with { $0.urls = ["http://b%C3%BCcher.ferry.test:PORT/"] },
            location("../../../c", leadsTo: "/c"),
            location("c/./d/..", leadsTo: "/a/c/"),
            location("12:30", leadsTo: "/a/12:30")
                .except(.curl, because: asBrowsers),
            location("c?next=http://d/", leadsTo: "/a/c?next=http://d/"),
            location("#part", leadsTo: "/a/b?q")
                .except(.curl, because: "RFC 3986 5.2.2 keeps the path and query of the base."),
            location("/c#d#e", leadsTo: "/c"),
            location("/c d", leadsTo: "/c%20d"),
            location("/c?d e", leadsTo: "/c?d%20e")
                .except(.curl, because: "curl makes the space a plus, which only some servers read as a space."),
            location("/é?é".asUTF8Bytes, leadsTo: "/%C3%A9?%C3%A9")
                .except(.curl, because: hexCase),
            location("/caf\u{E9}", leadsTo: "/caf%E9")
                .except(.curl, because: hexCase),
            location("/c\\d", leadsTo: "/c%5Cd")
                .except(.curl, .chromium, because: backslash),
            location("/\\\(other):PORT/c", leadsTo: "/%5C\(other):PORT/c")
                .except(.curl, .chromium, because: backslash),
            location("//\(other):PORT/c", leadsTo: "/c", at: other),
            location("///\(other):PORT/c", leadsTo: "/c", at: other),
            location("http:///\(other):PORT/c", leadsTo: "/c", at: other),
            location("http:////\(other):PORT/c", leadsTo: "/c", at: other)
                .except(.curl, because: asBrowsers),
            location("https:/\(other):PORT/c", leadsTo: "/c", at: other),
            location("https:\(other):PORT/c", leadsTo: "/c", at: other)
                .except(.curl, because: asBrowsers),
            location("http:/c", leadsTo: "/c")
                .except(.curl, because: asBrowsers),
            location("http:c", leadsTo: "/a/c")
                .except(.curl, because: asBrowsers),
            location("HTTP://OTHER.ferry.test:PORT", leadsTo: "/", at: other)
                .except(.curl, because: "RFC 3986 6.2.2.1 writes a host in lower case."),
            location("http://\(other):PORT?x", leadsTo: "/?x", at: other),
            location("http://\(other):0PORT/c/../d", leadsTo: "/d", at: other),
            location("http://a@b:c@\(other):PORT/c", leadsTo: "/c", at: other)
                .except(
                    .curl, .chromium,
                    because: "The last @ ends the password, as in a browser, whose fetch() only refuses to carry one."),
            location("http://bücher.ferry.test:PORT/".asUTF8Bytes, leadsTo: "/", at: "xn--bcher-kva.ferry.test"),
            location("http://127.1:PORT/", leadsTo: "/", at: "127.0.0.1"),
            redirect(
                "the same Location twice", fields: "Location: /c\r\nLocation: /c\r\n",
                .response("200 www.ferry.test:PORT /c")),
            redirect(
                "two Locations", fields: "Location: /c\r\nLocation: /d\r\n", .failure(.invalidRedirect, "conflicting")
            )
            .except(
                .curl, because: "The field has one value (RFC 9110 10.2.2), and the second may have been injected."),
            redirect("no Location", fields: "", .response("302")),
            redirect("an empty Location", fields: "Location:\r\n", .response("302")),
            redirect("a Location on a 300", fields: "Location: /c\r\n", status: 300, .response("300"))
                .except(.curl, because: "RFC 9110 15.4.1 leaves the choice to the caller."),
            redirect("a Location on a 201", fields: "Location: /c\r\n", status: 201, .response("201")),
            redirect("a Location of a file", fields: "Location: file:///dev/null\r\n", .failure(.invalidRedirect)),
            redirect("a Location with a bad port", fields: "Location: //a.test:99999/\r\n", .failure(.invalidRedirect)),
            reply(
                "a redirect whose body is cut", "HTTP/1.1 302 Moved\r\nLocation: /c\r\nContent-Length: 9\r\n\r\nmo",
                .response("200 /c")
            )
            .except(.curl, because: "The head is whole, and the body is not wanted."),
            reply(
                "a redirect with bad gzip",
                "HTTP/1.1 302 Moved\r\nLocation: /c\r\nContent-Encoding: gzip\r\n" + helloBody, .response("200 /c")),
        ]
    }
}
