import Ferry
import FoundationEssentials

/// What a command reads: a path, a URL, or `-` for standard input. It is an async sequence of chunks, read once.
struct Source: AsyncSequence, Sendable {
    /// What to call it in a message. It holds no secret.
    let name: String
    /// The `charset` that a server gave, in lower case.
    let charset: String?
    private(set) var body: FerryBody
    /// What the command exits with if the whole cannot be read.
    private var faultStatus: FerryCLI.Failure.Status = .other

    /// Opens `operand`, which is a URL if it starts with a scheme and `://`. A status other than 2xx throws.
    ///
    /// - Parameter arguments: Those of a command that lists ``Loader/sourceFlags``, which then apply to a URL.
    init(_ operand: String, arguments: Arguments = Arguments()) async throws {
        guard URL.startsWithScheme(operand) else {
            self.init(path: operand)
            return
        }
        let url = try URL(typed: operand)
        let loader = try await Loader(arguments, options: Loader.sourceOptions)
        // While a write is blocked, nothing reads the body, so the timeout would otherwise go unnoticed.
        Output.standard.limitWaiting(to: loader.session.configuration.timeouts.total)
        let response: FerryResponse<FerryBody> = try await loader.session.open(try loader.request(for: url)).validated()
        self.init(
            name: url.withoutSecrets?.absoluteString ?? "", charset: response.textEncodingName, body: response.body)
    }

    /// A file, or standard input for `-`. It is opened at the first read.
    init(path: String, faultStatus: FerryCLI.Failure.Status = .other) {
        if path == "-" {
            self.init(name: "standard input", charset: nil, body: .standardInput)
        } else {
            self.init(name: path, charset: nil, body: .file(URL(typedPath: path)))
        }
        self.faultStatus = faultStatus
    }

    private init(name: String, charset: String?, body: FerryBody) {
        self.name = name
        self.charset = charset
        self.body = body
    }

    struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var chunks: FerryBody.AsyncIterator

        mutating func next() async throws -> Data? {
            // The results so far must not sit in a buffer while a slow source is awaited.
            try Output.standard.flush()
            let chunk: Data? = try await chunks.next()
            if chunk == nil { Output.standard.limitWaiting(to: nil) }
            return chunk
        }

        mutating func next(isolation actor: isolated (any Actor)?) async throws -> Data? { try await next() }
    }

    func makeAsyncIterator() -> AsyncIterator { AsyncIterator(chunks: body.makeAsyncIterator()) }

    /// The whole source as a body of known length. Only a pipe is read into memory for that.
    func bodyOfKnownLength() async throws -> FerryBody {
        var opened: Source = self
        opened.body = try await body.prepared()
        return opened.body.length != nil ? opened.body : .data(try await opened.data())
    }

    /// All of it, in memory.
    func data(upTo limit: Int = 1 << 30) async throws -> Data {
        do {
            defer { Output.standard.limitWaiting(to: nil) }
            return try await body.collect(upTo: limit)
        } catch FerryError.Code.bodyTooLarge {
            throw FerryCLI.Failure(
                "\(name.quoted) exceeds the limit of \(ByteCount.text(Int64(limit))) in memory", status: faultStatus)
        } catch let error as FerryError where error.code == .cannotReadFile && faultStatus != .other {
            throw FerryCLI.Failure(error.message, advice: error.verdict.advice, status: faultStatus)
        }
    }

    /// The whole source as text: UTF-8, unless a byte order mark says otherwise. Errors give an invalid byte's
    /// position.
    func text(upTo limit: Int = 1 << 30) async throws -> String { try decode(try await textData(upTo: limit)) }

    private func decode(_ data: Data) throws -> String {
        do {
            return try data.withUnsafeBytes { try TextDecoder(label: nil).text(of: $0) }
        } catch let error as TextError {
            throw FerryCLI.Failure(error.message(about: name.quoted), advice: "Save it as UTF-8", status: faultStatus)
        }
    }

    /// The whole source as text bytes. Text with a byte order mark is converted to plain UTF-8, and other text is
    /// unchanged.
    ///
    /// Empty input causes a warning, since it is usually the output of a failed command.
    func textData(upTo limit: Int = 1 << 30) async throws -> Data {
        var data: Data = try await data(upTo: limit)
        if TextDecoder.markedEncoding(of: data) != nil { data = Data(try decode(data).utf8) }
        if data.isEmpty { Console.shared.warn("\(name.quoted) is empty") }
        guard !data.contains(0) else {
            throw FerryCLI.Failure(
                "\(name.quoted) holds NUL bytes, so it is binary, or UTF-16 without a byte order mark",
                advice: "Save it as UTF-8", status: faultStatus)
        }
        return data
    }
}
