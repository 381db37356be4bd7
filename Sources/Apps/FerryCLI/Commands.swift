extension Command {
    /// The root command. Parsing, help, suggestions, man pages and shell completion all derive from its declaration.
    /// The last two use `ferry __manual` and `ferry __complete`, which are for Ferry's own scripts and may change.
    ///
    /// A new command is built from these types:
    ///
    /// - `Flag`, `FlagGroup` and `Arguments` declare flags, and read their values as text, numbers or seconds.
    /// - `Loader` and `LoadOptions` build a session and requests from flags. A group in `Loader.commonOptions` applies
    ///   to every command that makes requests.
    /// - `Source` reads a path, a URL or `-` in chunks, with the server's charset.
    /// - `Output`, `Console` and `terminalSafe` print results and messages, and sanitize text for a terminal.
    /// - `ProgressBars` shows a bar for each running transfer.
    /// - `TransferLog` and `WriteOut` record what happened to a URL, and print its `-w` report.
    /// - `Failure` is an error line and an exit status. Those for a `FerryError` are in `FerryError+Verdict.swift`.
    static var ferry: Command {
        Command(
            name: "ferry", summary: "Move data over the network",
            examples: ["ferry get https://example.com/"], adviceForURL: "To load a URL, use 'ferry get URL'",
            subcommands: subcommands,
            manualSections: [
                .environment([
                    ("NETRC", "The file that --netrc reads (default: ~/.netrc)"),
                    ("CURL_CA_BUNDLE", "The file of trusted certificates, unless --cacert or --capath is given"),
                    ("FERRY_METERED", "1 or 0 for whether every interface is metered, or a list such as usb0,-wwan0"),
                ]),
                ManualSection(
                    "Files",
                    [
                        ("$XDG_STATE_HOME/ferry/transfers", "The background queue, and its daemon's socket"),
                        ("$XDG_STATE_HOME/ferry/uploads", "Resume data of interrupted uploads"),
                    ]),
                .exitStatus(Failure.Status.allCases),
            ])
    }

    private static var subcommands: [Command] {
        #if FERRY_GET_ONLY
            [.get]
        #else
            [
                .get, .download, .upload, .transfers, .daemon, .partials, .json, .xml, .convert, .net, .browse,
                .publish, .push,
            ]
        #endif
    }
}
