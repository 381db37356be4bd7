import FerryCore
import FoundationEssentials

extension Upload {
    /// How long another machine's partial file must be unchanged to count as abandoned. A day allows for clock skew and
    /// time zones.
    private static let abandonedAge: TimeInterval = 86_400

    /// Takes over the newest partial file that no upload is writing, and returns its length. Nil if there is none.
    mutating func claim(oneOf parts: [ListingLine], as own: TemporaryName) async throws -> Int64? {
        var candidates: [(name: [UInt8], modified: Int64)] = []
        for part in parts {
            let name = Array(part.name)
            let status: TemporaryName.Status = TemporaryName.status(of: name)
            guard status != .inUse, let facts = try await client.facts(of: name) else { continue }
            // A part that has grown since the listing is still being written.
            if status == .fromAnotherMachine, facts.length ?? 0 != part.size { continue }
            candidates.append((name, facts.modified ?? 0))
        }
        // Only one of several uploads can succeed in renaming a part.
        for candidate in candidates.sorted(by: { $0.modified > $1.modified }) {
            guard try await client.run(.rename(candidate.name, to: own.bytes)) == nil else { continue }
            return try await client.facts(of: own.bytes)?.length ?? 0
        }
        return nil
    }

    /// Deletes the parts of earlier uploads to this name, so that repeated failures do not fill the server.
    mutating func deleteAbandoned(_ parts: [ListingLine]) async throws {
        for name in parts.map({ Array($0.name) }) {
            switch TemporaryName.status(of: name) {
            case .inUse: continue
            case .abandoned: break
            case .fromAnotherMachine:
                guard let modified = try await client.facts(of: name)?.modified,
                    Date().timeIntervalSince1970 - Double(modified) > Self.abandonedAge
                else { continue }
            }
            try await client.run(.delete(name))
        }
    }
}
