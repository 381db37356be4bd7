import Ferry
import FoundationEssentials
import Glibc

extension Flag {
    static let user = Flag(
        "user", "u", value: .text("USER[:PASSWORD]"),
        help: "Authenticate with preemptive Basic, or with Digest if the server asks")
    static let basic = Flag("basic", help: "Send Basic credentials preemptively (the default)")
    static let digest = Flag("digest", help: "Wait for the server's challenge, and answer only Digest")
    static let anyAuth = Flag("anyauth", help: "Wait for the server's challenge, and answer Digest or Basic")
    static let bearer = Flag("oauth2-bearer", value: .text("TOKEN"), help: "Send this bearer token")
    static let netrc = Flag("netrc", "n", help: "Take passwords from ~/.netrc")
    static let netrcOptional = Flag("netrc-optional", help: "Like --netrc, and --netrc-file may be missing")
    static let netrcFile = Flag("netrc-file", value: .file, help: "Take passwords from this .netrc file")
}

/// Who to sign in to servers as.
struct SignInOptions: LoadOptions {
    static let flags = FlagGroup(
        "Authentication", [.user, .basic, .digest, .anyAuth, .bearer, .netrc, .netrcOptional, .netrcFile])

    private let netrc: FerryNetrc?
    private let credential: FerryCredential?
    private let policy: FerryPasswordPolicy

    init(_ arguments: Arguments) async throws {
        if let path = arguments.value(.netrcFile) {
            netrc =
                arguments[.netrcOptional] && fileStatus(at: path, followingLinks: true) == nil
                ? nil : .file(URL(typedPath: path))
        } else {
            netrc = arguments[.netrc] || arguments[.netrcOptional] ? .standard : nil
        }
        let method: Flag? = arguments.uses(of: .basic, .digest, .anyAuth).last { arguments[$0.flag] }?.flag
        policy = method == .digest ? .digestOnly : method == .anyAuth ? .afterChallenge : .preemptive
        if let token = arguments.value(.bearer) {
            credential = FerryCredential(token: token)
        } else if let user = arguments.value(.user), netrc != nil, !user.utf8.contains(UInt8(ascii: ":")) {
            credential = FerryCredential(user: user, password: "")
        } else {
            credential = try await arguments.credential(.user)
        }
    }

    func configure(_ configuration: inout FerrySession.Configuration) { configuration.netrc = netrc }

    func prepare(_ request: inout FerryRequest) {
        request.credential = credential
        request.passwordPolicy = policy
    }
}

extension Arguments {
    /// Reads `USER:PASSWORD`, or asks on the terminal for the password of `USER`.
    func credential(_ flag: Flag) async throws -> FerryCredential? {
        guard let scalars = value(flag)?.unicodeScalars else { return nil }
        if let colon = scalars.firstIndex(of: ":") {
            return FerryCredential(user: String(scalars[..<colon]), password: String(scalars[colon...].dropFirst()))
        }
        // Without a terminal, getpass would take the password from the data on standard input.
        let password: String? = try await BlockingPool.disk.runAbandonably {
            guard (try? OpenFile(reading: "/dev/tty")) != nil else { return nil }
            return getpass("Password for \(flag.spelling): ").map { String(cString: $0) }
        }
        guard let password else {
            throw Failure.usage(
                "\(flag.spelling) has no password, and there is no terminal to ask on",
                advice: "Write it as USER:PASSWORD, or USER: for an empty one")
        }
        return FerryCredential(user: String(scalars), password: password)
    }
}
