import FerryCore
import FerryPlatform

extension FerryRequest {
    /// A curl command that sends this request, on one line and quoted for a POSIX shell.
    ///
    /// Unless `revealingSecrets` is true, `<hidden>` replaces the URL's user and password, and each header, parameter
    /// and JSON member whose name suggests a secret.
    ///
    /// A file body is given by its path. A stream, a file range, a body over 64 KiB, and a body that is neither JSON
    /// nor a form (unless secrets are revealed) become `@body`, a file that you supply. A body with trailers is sent
    /// chunked, without them. Control characters and invalid UTF-8 are written as `$'…'`, which bash and zsh
    /// understand.
    public func curlCommand(revealingSecrets: Bool = false) -> String {
        var command = CurlCommand(revealsSecrets: revealingSecrets)
        if headers.contains("accept-encoding") { command.add("--compressed") }
        command.add(self)
        return command.text
    }
}

extension FerrySession {
    /// A curl command for the whole load of `request`, with the session's headers and settings.
    ///
    /// It covers redirects, decompression, timeouts, HTTP versions, the Unix socket, the local address, host overrides,
    /// the address family, the first hop's proxy, TLS versions, root files, pins, the client certificate, and retries
    /// of an idempotent method. curl matches a pin only against the leaf certificate, and also applies it after a
    /// redirect.
    ///
    /// The session's cookies and credentials are chosen for each hop, so they appear only in the requests of
    /// ``FerryMetrics/hops``.
    public func curlCommand(for request: FerryRequest, revealingSecrets: Bool = false) -> String {
        var request: FerryRequest = request
        RequestDefaults(configuration: configuration).addHeaders(to: &request)
        request.passwordPolicy = request.passwordPolicy ?? configuration.passwordPolicy
        var command = CurlCommand(revealsSecrets: revealingSecrets)
        command.addSettings(of: configuration, for: request)
        command.add(request)
        return command.text
    }
}

struct CurlCommand {
    /// Well under the 128 KiB that Linux allows one argument.
    private static let maximumInlineBodyBytes: Int = 64 << 10

    private let revealsSecrets: Bool
    private var words: [[UInt8]] = [Array("curl".utf8)]
    private var omissions: [String] = []

    init(revealsSecrets: Bool) { self.revealsSecrets = revealsSecrets }

    var text: String {
        let command: String = words.map(ShellWord.quoting).joined(separator: " ")
        guard !omissions.isEmpty else { return command }
        // The note is an argument of the null command, because an interactive zsh does not take # for a comment.
        let note: String = "curl has no flag for \(omissions.joined(separator: " or "))"
        return ": \(ShellWord.quoting(Array(note.utf8))); \(command)"
    }

    /// Makes the command say that it lacks something which curl cannot do.
    mutating func omit(_ what: String) { omissions.append(what) }

    func shown(secret: String) -> String { revealsSecrets ? secret : Redaction.mask }

    mutating func add(_ texts: String...) { words += texts.map { Array($0.utf8) } }

    mutating func add(_ request: FerryRequest) {
        var request: FerryRequest = request
        if let type = request.body?.mediaType { request.addContentType(type) }
        var headers: FerryHeaders = request.headers
        if request.method == .head {
            add("--head")
        } else if request.method != (request.body == nil ? .get : .post) {
            add("-X", request.method.rawValue)
        }
        if let credential = request.credential, !headers.contains("authorization") {
            if let user = credential.user {
                if request.passwordPolicy == .afterChallenge { add("--anyauth") }
                if request.passwordPolicy == .digestOnly { add("--digest") }
                add("-u", shown(secret: "\(user):\(credential.secret)"))
            } else {
                headers["Authorization"] = credential.authorization
            }
        }
        // curl works out the length, which hiding changes. It would read a name that starts with @ as a file's.
        headers["Content-Length"] = nil
        if request.trailers != nil {
            omit("the trailers")
            if request.body != nil { headers["Transfer-Encoding"] = "chunked" }
        }
        headers.forEachField { name, value in
            if name.isToken { addHeader(String(fieldBytes: name), value) }
        }
        if let body = request.body {
            if !headers.contains("content-type") { add("-H", "Content-Type:") }
            add(body, type: ParameterizedValue(headers["content-type"] ?? "").type)
        }
        let whole: String = request.url.spelling
        let url: String = revealsSecrets ? whole : Redaction.url(whole)
        if url.utf8.contains(where: "[]{}".utf8.contains) { add("--globoff") }
        if url.utf8.first?.isLetter != true { add("--url") }
        add(url)
    }

    private mutating func addHeader(_ name: String, _ value: UnsafeRawBufferPointer) {
        var shown: [UInt8] = Array(value)
        if !revealsSecrets, name.namesSecret {
            shown = Array(Redaction.mask.utf8)
        } else if !revealsSecrets, shown.firstRange(of: "://".utf8) != nil {
            shown = Array(Redaction.url(String(fieldBytes: value)).utf8)
        }
        // Ferry refuses to send a line break, where curl would make a second field of it.
        shown = shown.map { $0 < 0x20 && $0 != 0x09 ? 0x20 : $0 }
        add("-H")
        words.append(Array((name + (shown.isEmpty ? ";" : ": ")).utf8) + shown)
    }

    private mutating func add(_ body: FerryBody, type: String) {
        if case .data(let data) = body.storage, data.count <= Self.maximumInlineBodyBytes, !data.contains(0),
            let shown = shownForm(of: Array(data), type: type)
        {
            add("--data-raw")
            words.append(shown)
        } else {
            add("--data-binary", "@" + (body.fileURL?.absoluteURL.path(percentEncoded: false) ?? "body"))
        }
    }

    /// Nil for a body in which secrets cannot be told from the rest.
    private func shownForm(of body: [UInt8], type: String) -> [UInt8]? {
        if revealsSecrets || body.isEmpty { return body }
        // JSON is often sent under a form's type, as curl's -d does.
        if let json = Redaction.json(body) { return json }
        let isForm: Bool = type == "application/x-www-form-urlencoded" && body.contains(UInt8(ascii: "="))
        return isForm && body.allSatisfy { $0 > 0x20 && !"\"<{".utf8.contains($0) } ? Redaction.form(body[...]) : nil
    }
}
