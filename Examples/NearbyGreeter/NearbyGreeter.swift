// Offers a service by Bonjour, or finds it and calls it. Run one of each, on any two machines of a network.
//
//     swift run NearbyGreeter serve Kitchen
//     swift run NearbyGreeter call Ann

import FerryBytes
import FerryDiscovery
import FerrySockets
import Foundation

@main
enum Main {
    /// Each message is a two-byte length and then that much UTF-8.
    private static let framing = FerryFraming(prefixWidth: 2)

    static func main() async {
        let arguments: [String] = CommandLine.arguments
        guard arguments.count == 3, ["serve", "call"].contains(arguments[1]) else {
            fail("Usage: NearbyGreeter serve|call NAME")
        }
        do {
            let type = try FerryServiceType("_greeter._tcp")
            try await arguments[1] == "serve" ? serve(type, as: arguments[2]) : call(type, as: arguments[2])
        } catch {
            fail("\(error)")
        }
    }

    private static func serve(_ type: FerryServiceType, as name: String) async throws {
        // With no port given, the publication listens on a free one.
        let publication: FerryPublication = try await FerryBonjour.publish(
            name, type: type, txt: FerryTXTRecord(["v=1"]))
        guard let listener = publication.listener else { return }
        show("Serving as \(publication.id.name)")
        try await withThrowingDiscardingTaskGroup { group in
            for try await stream in listener {
                // One caller's failure must not end the service.
                group.addTask { try? await greet(stream) }
            }
        }
        // Releasing it would withdraw it too, so this also keeps it on offer until now.
        await publication.withdraw()
    }

    private static func greet(_ stream: FerrySocketStream) async throws {
        for try await name in framing.frames(from: stream) {
            try await stream.write(framing.frame(Data("Hello, ".utf8) + name))
        }
    }

    /// Waits until a service that speaks this version appears.
    private static func call(_ type: FerryServiceType, as name: String) async throws {
        for try await changes in FerryBonjour.browse(type, in: "local") {
            for case .added(let service) in changes where service.txt["v"] == "1" {
                let stream: FerrySocketStream = try await FerryBonjour.connect(to: service.id)
                try await stream.write(framing.frame(Data(name.utf8)))
                for try await reply in framing.frames(from: stream) {
                    return show("\(service.name) says: \(String(decoding: reply, as: UTF8.self))")
                }
                fail("The service hung up.")
            }
        }
    }

    /// Text from the network must not steer the terminal. Unlike `print`, this writes to a pipe at once.
    private static func show(_ line: String) {
        FileHandle.standardOutput.write(Data((line.components(separatedBy: .controlCharacters).joined() + "\n").utf8))
    }

    private static func fail(_ message: String) -> Never {
        FileHandle.standardError.write(Data("\(message)\n".utf8))
        exit(1)
    }
}
