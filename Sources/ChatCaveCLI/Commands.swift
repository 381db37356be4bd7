import FerryCommandLine

extension Command {
    /// The root of the table that parsing and help are made from. A new command is one more line here.
    static var chatcave: Command {
        Command(
            name: "chatcave", summary: "Run a chat server, or chat on one",
            examples: ["chatcave serve"],
            subcommands: [.serve])
    }
}
