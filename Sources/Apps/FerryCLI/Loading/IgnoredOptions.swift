/// Flags of curl's that ask for what Ferry does anyway, so that its command lines can be pasted.
struct IgnoredOptions: LoadOptions {
    static let flags = FlagGroup(
        "Accepted for compatibility with curl",
        [
            Flag("disable", "q", help: "No effect: there is no configuration file"),
            Flag("tlsv1", "1", help: "No effect: TLS 1.2 is the oldest supported version"),
            Flag("tlsv1.0", help: "Like --tlsv1"),
            Flag("tlsv1.1", help: "Like --tlsv1"),
            Flag("cert-type", value: .text("TYPE"), help: "No effect: the format is detected"),
            Flag("key-type", value: .text("TYPE"), help: "Like --cert-type"),
            Flag("ssl-no-revoke", help: "No effect: revocation is not checked"),
            Flag("ssl-revoke-best-effort", help: "Like --ssl-no-revoke"),
            Flag("tcp-nodelay", help: "No effect: it is always set"),
            Flag("ftp-pasv", help: "No effect: FTP is always passive"),
            Flag("no-styled-output", help: "No effect: headers are never styled"),
        ])

    init(_ arguments: Arguments) {}
}
