/// Flags of `download` and `upload` that the options of every load have to know.
extension Flag {
    static let inputFile = Flag(
        "input-file", value: .file, help: "Read URLs from FILE or -: one a line, or a spreadsheet's column")
    static let parallel = Flag("parallel", "Z", help: "No effect: several URLs are always loaded at once")
    static let background = Flag("background", help: "Queue the transfer in the daemon, and print its id")
    static let discretionary = Flag(
        "discretionary", help: "Like --background, but only on an unmetered network and mains power")
}

extension Arguments {
    var isForBackground: Bool { self[.background] || self[.discretionary] }
}
