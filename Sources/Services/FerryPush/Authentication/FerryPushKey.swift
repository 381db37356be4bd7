import Ferry
import FoundationEssentials
import Synchronization

/// An APNs signing key, and the provider token that it has signed.
///
/// APNs refuses tokens that change too often, so make one key and give it to every provider: they share its token.
public final class FerryPushKey: Sendable {
    /// The ID that Apple gave the key.
    public let keyID: String
    /// The ID of the developer's team.
    public let teamID: String

    package let signer: ES256Key
    private let schedule = Mutex<TokenSchedule>(TokenSchedule())

    /// Reads the contents of a .p8 file. It tolerates line breaks that an editor or environment variable has altered.
    ///
    /// - Throws: `invalidPushKey`.
    public init(p8: Data, keyID: String, teamID: String) throws {
        for (name, id) in [("key ID", keyID), ("team ID", teamID)] {
            guard (1...64).contains(id.utf8.count), id.utf8.allSatisfy({ $0.isLetter || $0.isDigit }) else {
                throw FerryError(.invalidPushKey, "The \(name) must be letters and digits, such as ABC123DEFG")
            }
        }
        self.keyID = keyID
        self.teamID = teamID
        signer = try ES256Key(file: p8, advice: "APNs needs the .p8 file that Apple issued")
    }

    /// Reads a .p8 file, off the caller's thread.
    ///
    /// - Throws: `cannotReadFile` or `invalidPushKey`.
    public convenience init(contentsOf file: URL, keyID: String, teamID: String) async throws {
        let p8: Data
        do { p8 = try await FerryBody.file(file).collect(upTo: 1 << 20) } catch FerryError.Code.bodyTooLarge {
            throw FerryError(.invalidPushKey, "The key's file is far too large to be a .p8 key")
        }
        try self.init(p8: p8, keyID: keyID, teamID: teamID)
    }

    /// The value of `authorization`. Signing takes microseconds, and under the lock it happens only once.
    func authorization(at now: Date) throws -> String {
        try schedule.withLock { schedule in
            if let current = schedule.token(at: now) { return current }
            let header: String = #"{"alg":"ES256","kid":"\#(keyID)"}"#
            let claims = Data(#"{"iss":"\#(teamID)","iat":\#(Int(now.timeIntervalSince1970))}"#.utf8)
            let token: String = "bearer \(try signer.token(header: header, claims: claims))"
            schedule.didSign(token, at: now)
            return token
        }
    }

    /// Call it when APNs reports `authorization` as expired. Returns whether a different token is available.
    func replace(expired authorization: String, at now: Date) -> Bool {
        schedule.withLock { $0.replace(expired: authorization, at: now) }
    }
}

extension FerryPushKey: CustomStringConvertible, CustomReflectable {
    /// Names the key and its team.
    public var description: String { "key \(keyID) of team \(teamID)" }

    /// Shows nothing but the description, so that `dump` reveals no secret.
    public var customMirror: Mirror { Mirror(self, children: []) }
}
