extension Command {
    /// The root of the table that parsing, help and man pages are made from.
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
                        ("$XDG_STATE_HOME/ferry/uploads", "What lets an upload go on in the next run"),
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
