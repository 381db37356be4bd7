import Ferry

extension Flag {
    static let sha256: Flag = Flag("sha256", value: .text("HEX"), help: "Keep the file only if it has this SHA-256")
    static let expectType: Flag = Flag(
        "expect-type", value: .text("TYPE"), help: "Keep it only if it is of this media type, such as 'image/*'")
    static let connections: Flag = Flag(
        "connections", value: .text("N"), help: "Load up to N ranges of a file at once, where the server allows it")
    static let limitRate: Flag = Flag(
        "limit-rate", value: .text("RATE"), help: "Limit all files together to so many bytes a second, such as 500K")
    static let ifChanged: Flag = Flag(
        "if-changed", help: "Replace the file that is there, but only if the server's is different")
    static let clobber: Flag = Flag(
        "clobber", help: "Let a server's name replace a file. With --no-clobber, not even -o does")
    static let skipExisting: Flag = Flag("skip-existing", help: "Pass over a URL whose file is already there")
    static let resume: Flag = Flag(
        "resume", isOnByDefault: true, help: "Keep an unfinished file, hidden, for the next run to go on with")
    static let continueAt: Flag = Flag(
        "continue-at", "C", value: .choice(["-"]), help: "No effect: a download always goes on where it stopped")
}

extension FerryDownloadOptions {
    static let flags: FlagGroup = FlagGroup(
        "Downloading",
        [.sha256, .expectType, .connections, .limitRate, .ifChanged, .clobber, .skipExisting, .resume, .continueAt])

    /// The options that the flags ask for.
    init(_ arguments: Arguments) throws {
        self.init()
        isResumable = arguments[.resume]
        sha256 = try arguments.value(.sha256, expecting: "64 hexadecimal digits") { text in
            text.utf8.count == 64 && text.utf8.allSatisfy { $0.hexValue != nil } ? text : nil
        }
        expectedMediaType = try arguments.value(.expectType, expecting: "a type such as application/zip") { text in
            text.contains("/") ? text : nil
        }
        connections = try arguments.integer(.connections, in: 1...Self.maximumConnections) ?? 1
        let rate: Int? = try arguments.value(.limitRate, expecting: "a rate such as 500K or 1.5M", Self.rate)
        if let rate, rate > 0 { rateLimit = FerryRateLimit(bytesPerSecond: rate) }
        replacesOnlyIfChanged = arguments[.ifChanged]
        let replaces: Bool = arguments.uses(of: .clobber).isEmpty ? replacesOnlyIfChanged : arguments[.clobber]
        existingFile = arguments[.skipExisting] ? .fail : replaces ? .replace : .keepBoth
        replacesDestination = arguments.replacesOutputFiles
    }

    /// As in curl, the suffixes count in 1,024s, and 0 is no limit.
    private static func rate(_ text: String) -> Int? {
        let number: Substring = text.prefix { $0.isNumber || $0 == "." }
        guard let value = Double(number),
            let power = ["": 0, "b": 0, "k": 1, "m": 2, "g": 3][text[number.endIndex...].lowercased()]
        else { return nil }
        return Int(min(value * Double(1 << (10 * power)), 1e18).rounded(.up))
    }
}

extension Arguments {
    /// Whether the file of `-o` may replace one that is there.
    var replacesOutputFiles: Bool { !self[.skipExisting] && uses(of: .clobber).last?.isNegated != true }
}
