import Ferry
import FerryDiscovery

extension Command {
    static var publish: Command {
        Command(
            name: "publish", summary: "Advertise a Bonjour service until interrupted",
            operands: ["NAME", "TYPE", "PORT", "[KEY=VALUE...]"],
            details: ["It prints the published name, and again if a conflict changes it. It needs no daemon."],
            examples: ["ferry publish 'Kitchen notes' _http._tcp 8080 path=/notes"],
            flagGroups: [FlagGroup("Publishing", [Publish.subtype, Publish.host, Publish.rename])],
            action: { try await Publish(arguments: $0).run() })
    }
}

/// One run of `ferry publish`.
private struct Publish {
    static let subtype = Flag("subtype", value: .text("NAME"), help: "Also advertise this subtype")
    static let host = Flag("host", value: .text("NAME"), help: "Publish this machine as NAME.local")
    static let rename = Flag("rename", isOnByDefault: true, help: "Use 'NAME (2)' if NAME is taken")

    let arguments: Arguments

    func run() async throws {
        let words: [String] = arguments.operands
        guard let port = UInt16(words[2]) else {
            throw Failure.usage("PORT is a whole number from 0 to 65535, not \(words[2].quoted)")
        }
        var options = FerryPublication.Options()
        options.subtypes = arguments.values(Self.subtype)
        options.hostName = arguments.value(Self.host)
        options.allowsRenaming = arguments[Self.rename]
        let publication: FerryPublication = try await FerryBonjour.publish(
            words[0], type: FerryServiceType(words[1]), port: port, txt: FerryTXTRecord(Array(words[3...])),
            options: options)
        do {
            for await id in publication.names {
                try Output.standard.writeLine(
                    "Published \(id.name.quoted) as \(id.type) at \(publication.host):\(port)")
                try Output.standard.flush()
            }
        } catch {
            await publication.withdraw()
            throw error
        }
        await publication.withdraw()
        guard Task.isCancelled else { throw FerryError(.serviceNameTaken, "Another service has taken the name") }
    }
}
