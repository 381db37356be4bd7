import FerryCommandLine

@main
enum Main {
    static func main() async { await Program.main(.chatcave, explaining: { $0 as? Failure ?? Failure("\($0)") }) }
}
