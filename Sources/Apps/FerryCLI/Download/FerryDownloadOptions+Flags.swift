import Ferry

extension Flag {
    static let sha256 = Flag("sha256", value: .text("HEX"), help: "Keep the file only if it has this SHA-256")
    static let expectType = Flag(
        "expect-type", value: .text("TYPE"), help: "Keep it only if it is of this media type, such as 'image/*'")
    static let connections = Flag(
        "connections", value: .text("N"), help: "Fetch up to N ranges of a file in parallel, if the server allows it")

    static let ifChanged = Flag(
        "if-changed", help: "Replace an existing file only if the server's differs")
    static let resume = Flag(
        "resume", isOnByDefault: true, help: "Keep a hidden partial file, so that the next run can resume")

}

extension FerryDownloadOptions {
    static let flags = FlagGroup(
        "Downloading",
        [
            .sha256, .expectType, .connections, .ifChanged, .clobber, .skipExisting, .resume,
            Flag.removeOnError.described(as: "The same as --no-resume"), .remoteTime,
            Flag("continue-at", "C", value: .choice(["-"]), help: "Also resume an existing file at the destination"),
        ])

    /// The options that the flags ask for.
    init(_ arguments: Arguments) throws {
        self.init()
        try Continuation.check(arguments)
        isResumable = arguments[.resume] && !arguments[.removeOnError]
        continuesDestination = arguments[.continueAt]
        usesRemoteTime = arguments[.remoteTime]
        sha256 = try arguments.value(.sha256, expecting: "64 hexadecimal digits") { text in
            text.utf8.count == 64 && text.utf8.allSatisfy { $0.hexValue != nil } ? text : nil
        }
        expectedMediaType = try arguments.value(.expectType, expecting: "a type such as application/zip") { text in
            text.contains("/") ? text : nil
        }
        connections = try arguments.integer(.connections, in: 1...Self.maximumConnections) ?? 1
        rateLimit = try arguments.byteLimit(.limitRate).map(FerryRateLimit.init)
        replacesOnlyIfChanged = arguments[.ifChanged]
        let replaces: Bool = arguments.uses(of: .clobber).isEmpty ? replacesOnlyIfChanged : arguments[.clobber]
        existingFile = arguments[.skipExisting] ? .fail : replaces ? .replace : .keepBoth
        replacesDestination = arguments.replacesOutputFiles
    }

}

extension Arguments {
    /// Whether the file of `-o` may replace one that is there.
    var replacesOutputFiles: Bool { !self[.skipExisting] && !forbidsClobbering }
}
