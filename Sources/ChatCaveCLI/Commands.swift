import FerryCommandLine

extension Command {
    /// The root of the table that parsing and help are made from. A new command is one more line here.
    static var chatcave: Command {
        Command(
            name: "chatcave", summary: "Run a chat server, or chat on one",
            examples: ["chatcave serve", "chatcave signup http://127.0.0.1:3000", "chatcave chat general"],
            adviceForURL: "To use a server, run 'chatcave signin URL'",
            subcommands: [
                .serve, .servers, .signUp, .signIn, .signOut, .whoAmI,
                .rooms, .create, .delete, .join, .leave, .members,
                .chat, .send, .messages,
            ])
    }
}
