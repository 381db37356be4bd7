import Ferry
import FoundationEssentials

@testable import FerryClient
@testable import FerryCore
@testable import FerryDiscovery
@testable import FerryDownloads
@testable import FerryFTP
@testable import FerryReachability

extension Target {
    /// The small parsers. An input's first byte picks one.
    static let small = Target(
        name: "small",
        binaries: {
            try parts.enumerated().flatMap { number, part in
                try (part.texts.map(\.bytes) + part.binaries()).map { [UInt8(number)] + $0 }
            }
        }, words: parts.map(\.words).joined(separator: " ") + " 9223372036854775807 \u{301} \u{FEFF} \u{202E}",
        check: { input in
            guard let first = input.first else { return }
            try parts[Int(first) % parts.count].check(Array(input.dropFirst()))
        })

    private static let parts: [Target] = [dataURL, url, netrc, fields, dates, cacheEntry, listing, settings, system]

    private static let dataURL: Target = Target(
        name: "data URLs", texts: ["text/plain;charset=\"a b\";base64,YQ==#f", ",a%20b"], words: ";base64 %22"
    ) { input in
        guard let url = URL(lenient: "data:".bytes + input) else { return }
        let headers: FerryHeaders = try wait { try await DataTransport().send(FerryRequest(url: url)).headers }
        expectSuccess("a data URL gives valid fields") { try headers.validate() }
    }

    private static let url: Target = Target(
        name: "URLs", texts: ["http://u:p@Bücher.example:80/a/../b c?d#e", "//[fe80::1%251]/.", "../%2e"],
        words: "xn-- %00 :// https:"
    ) { input in
        guard let url = URL(lenient: input, relativeTo: fixedURL) else { return }
        use(url.withoutSecrets)
        let target = try RequestTarget(url: url)
        let sent: String = target.origin.authority + target.pathAndQuery
        expect(sent.utf8.allSatisfy { $0 > 0x20 && $0 < 0x7F }, "a URL cannot break a request's line")
        guard target.origin.isHTTP, let exact = target.url else { return }
        expectEqual(try RequestTarget(url: exact), target, "a target survives being made a URL")
    }

    private static let netrc: Target = Target(
        name: ".netrc", texts: ["# c\nmachine é.example login u password \"a\\\" b\"\nmacdef m\nx\n\ndefault user v"],
        words: "machine default login password account macdef"
    ) { input in
        for entry in try NetrcEntry.all(in: input.text, path: "netrc") { use(entry.names("example.com")) }
    }

    private static let fields: Target = Target(
        name: "header fields",
        texts: [
            "</a>; rel=\"next prev\", <b>; anchor=c", "max-age=5, no-cache=\"a,b\", stale-if-error=\"9\"",
            "attachment; filename=\"../a\"; filename*=UTF-8''%c3%a9.txt", "text/html; charset='utf-16'", "bytes 0-4/9",
            "bytes=1-", "filename=" + String(repeating: "é a.", count: 47) + String(repeating: "b", count: 30),
            "sha-256=:\(String(repeating: "A", count: 43))=:",
        ], words: "max-stale no-store rel=next filename= charset= iso-8859-1 bytes"
    ) { input in
        let names: [String] = [
            "link", "cache-control", "content-disposition", "content-type", "content-range", "content-length", "vary",
            "repr-digest", "age", "etag",
        ]
        let headers = FerryHeaders(naming: names, values: [input])
        let response = FerryResponse<Data>(
            status: 200, headers: headers, body: Data(input), request: FerryRequest(url: fixedURL))
        use(response.link("next"), response.mediaType, response.expectedLength, try? response.text())
        use(
            FileDigest(statedIn: headers), CacheVariant(of: headers, answering: headers, behavior: .browser),
            stored(headers).freshness)
        use(ContentRange(in: headers)?.bytes?.size, input.withUnsafeBytes { ByteRange($0) }.resolved(in: 100))
        let name: String = response.suggestedFilename
        expect(name.utf8.count <= 255 && !name.utf8.contains(0x2F) && name.utf8.first != 0x2E, "a file's name is safe")
        expectEqual(FileName.sanitized(name), name, "a download's journal accepts the name")
    }

    private static let dates: Target = Target(
        name: "dates",
        texts: ["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"]
    ) { input in
        use(CookieDate.parse(input[...]))
        guard let date = HTTPDate.parse(input.text, now: fixedDate),
            (0..<253_402_300_800).contains(date.timeIntervalSince1970)
        else { return }
        expectEqual(HTTPDate.parse(HTTPDate.text(for: date)), date, "a date that is written can be read")
        expectEqual(CookieDate.parse(HTTPDate.text(for: date).bytes[...]), date, "both parsers read a date alike")
    }

    private static let cacheEntry = Target(
        name: "cache entries",
        binaries: {
            let head: StoredResponse = stored(["ETag": "a", "Expires": "Sunday, 06-Nov-94 08:49:37 GMT"])
            let entry = EntryFile(name: "n", length: 0, checksums: [], head: head)
            return [Array(entry.tail.dropFirst(8)), Array(entry.preamble + entry.tail)]
        },
        check: { input in
            // The fuzzer would not find the checksum.
            var frame = RecordWriter()
            frame.add(Int64(0))
            frame.add(UInt32(input.count))
            frame.add(input.withUnsafeBytes { checksum(of: $0) })
            let start: [UInt8] = "FERRYHC".bytes + [EntryFile.version]
            let bytes: [UInt8] = input.starts(with: start) ? input : start + Array(frame.data) + input
            let file = try OpenFile(reading: ScratchFile.path(holding: bytes))
            let entry = try EntryFile(reading: file, named: "n")
            use(
                entry.tail, entry.head.freshness.staleness(at: fixedDate, under: .browser),
                try entry.body(in: 0..<entry.length, of: file))
        })

    private static let listing: Target = Target(
        name: "FTP listings",
        texts: [
            "total 1\nlrwsr-xr-t 1 u g 5 Jan 31 12:00 a -> b\r\ndrwxr-xr-x 1 u 5 Feb 29 2024 ..",
            "01-31-24  12:00PM  <DIR>  a\n01-31-2024 23:59 1,000 b",
            "type=OS.unix=slink:b;size=5;unix.mode=0644;modify=20240131120000; a",
        ], words: "type=dir; type=cdir;"
    ) { input in
        let parser = ListingParser(folder: URL(filePath: "/a/"), now: fixedDate)
        for areFacts in [true, false] {
            for entry in (try? parser.entries(in: Data(input), areFacts: areFacts)) ?? [] {
                expect(!entry.name.utf8.contains(0x2F) && entry.name != "..", "no entry leads out of its folder")
            }
        }
    }

    private static let settings: Target = Target(
        name: "settings",
        texts: [
            "socks5h://u:p%40@[::1]:9", ".example.com, 10.0.0.0/8,[::1]/64", "_printer._sub._http._tcp.local",
        ]
    ) { input in
        let text: String = input.text
        use(try? FerryServiceType(text), try? FerryTXTRecord(input.lines.map(\.text)))
        if let address = FerryIPAddress(text) { use(address.description) }
        if let proxy = try? FerryProxy(text) {
            expectEqual(try? FerryProxy(proxy.description).description, proxy.description, "a proxy can be stored")
        }
        let selector: ProxySelector? = ProxySelector(.environment(["https_proxy": "proxy.example", "no_proxy": text]))
        for host in ["a.example.com", "10.0.0.1", "::1"] {
            use(try selector?.proxy(for: Origin(scheme: "https", host: host, port: nil)))
        }
    }

    private static let system = Target(
        name: "netlink and D-Bus",
        binaries: {
            [
                NetlinkMessage.listLinks.bytes, NetlinkMessage.findRoute(to: .unspecified(isIPv6: true), by: 1).bytes,
                BusMessage.call(serial: 1, to: "a", path: "/", interface: "b", member: "c", arguments: ["d"]),
            ]
        },
        check: { input in
            for message in NetlinkMessage.split(input[...]) {
                use(message.link { _, _ in nil }, message.address, message.route)
            }
            let message = BusMessage(input)
            use(message.size, message.replySerial, message.text, message.variantNumber)
        })

    private static func stored(_ headers: FerryHeaders) -> StoredResponse {
        StoredResponse(
            status: 200, version: .http11, headers: headers, variant: CacheVariant(fields: ["a"], digest: [1]),
            requested: fixedDate, received: fixedDate)
    }
}
