import Ferry

extension Flag {
    static let verbose = Flag("verbose", "v", help: "Log each request to standard error, with secrets hidden")
    static let progressMeter = Flag("progress-meter", isOnByDefault: true, help: "Show progress on a terminal")
    static let progressBar = Flag("progress-bar", "#", help: "No effect: progress is always a bar")
}

/// Controls what is printed on standard error.
struct ReportOptions: LoadOptions {
    static let flags = FlagGroup("Messages", [.silent, .showError, .verbose, .progressMeter, .progressBar])

    private let isVerbose: Bool

    init(_ arguments: Arguments) {
        isVerbose = arguments[.verbose]
        // As in curl, -f suppresses the error page entirely, since scripts may pipe standard error into a shell.
        if arguments.isExplicit(.fail) { Console.shared.hideDetails() }
    }

    func configure(_ configuration: inout FerrySession.Configuration) {
        if isVerbose { configuration.hopMiddleware.append(HopReporter()) }
    }
}

extension Arguments {
    var showsProgress: Bool { self[.progressMeter] && !self[.silent] }
}
