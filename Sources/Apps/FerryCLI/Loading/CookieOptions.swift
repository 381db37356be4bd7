import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let cookie = Flag(
        "cookie", "b", value: .text("FILE|DATA"), help: "Read a Netscape cookie file, or send 'NAME=VALUE; …'")
    static let cookieJar = Flag(
        "cookie-jar", "c", value: .file, help: "At the end, write all cookies to FILE, which only you can read")
    static let junkSessionCookies = Flag(
        "junk-session-cookies", "j", help: "Leave out the session cookies in the files of -b")
}

/// Where the run's cookies come from, and where they go.
struct CookieOptions: LoadOptions {
    static let flags = FlagGroup("Cookies", [.cookie, .cookieJar, .junkSessionCookies])

    private let jar = FerryCookieJar()
    private let pairs: [String]
    private let destination: String?

    init(_ arguments: Arguments) async throws {
        pairs = arguments.values(.cookie).filter { $0.contains("=") }
        destination = arguments.value(.cookieJar)
        for path in arguments.values(.cookie) where !path.isEmpty && !path.contains("=") { try await read(path) }
        if arguments[.junkSessionCookies] { jar.removeAll { $0.expires == nil } }
    }

    func configure(_ configuration: inout FerrySession.Configuration) { configuration.cookieJar = jar }

    func prepare(_ request: inout FerryRequest) {
        guard !pairs.isEmpty else { return }
        request.headers["Cookie"] = (request.headers.values(for: "cookie") + pairs).joined(separator: "; ")
    }

    func finish() async throws {
        guard let destination else { return }
        guard destination == "-" else { return try await jar.save(to: URL(typedPath: destination)) }
        try Output.standard.write(CookieFile.text(of: jar.cookies))
    }

    private func read(_ path: String) async throws {
        do {
            let damaged: [Int] = try await jar.load(from: URL(typedPath: path == "-" ? "/dev/stdin" : path))
            guard let first = damaged.first else { return }
            let lines: String = damaged.count == 1 ? "line \(first)" : "line \(first) and others"
            Console.shared.warn("Dropped \(lines) of \(path.quoted): not a cookie in the Netscape format")
        } catch let error as FerryError where error.errno == ENOENT {
            // The first run with "-b jar -c jar" has no file yet, which needs no warning.
            if path != destination { Console.shared.warn(error.message) }
        }
    }
}
