extension Command {
    /// The root of the table that parsing and help are made from. A new command is one more line here.
    static var ferry: Command {
        Command(
            name: "ferry", summary: "Move data over the network",
            examples: ["ferry get https://example.com/"], adviceForURL: "To load a URL, use 'ferry get URL'",
            subcommands: [
                .get,
                .download,
                .upload,
                .transfers,
                .daemon,
                .json,
                .xml,
                .convert,
                .net,
                .browse,
                .publish,
                .push,
            ])
    }
}
