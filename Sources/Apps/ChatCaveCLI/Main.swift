import FerryCommandLine

@main
enum Main {
    static func main() async { await Program.main(.chatcave, explaining: Failure.init(explaining:)) }
}
