import Ferry
import FoundationEssentials

extension Flag {
    static let data = Flag(
        "data", "d", value: .bytes("DATA"),
        help: "POST form data, joined by & if repeated. @FILE reads text without line breaks; @- is standard input")
    static let dataASCII = Flag("data-ascii", value: .bytes("DATA"), help: "The same as -d")
    static let dataRaw = Flag("data-raw", value: .bytes("DATA"), help: "Like -d, but @ is not special")
    static let dataBinary = Flag("data-binary", value: .bytes("DATA"), help: "Like -d, but send @FILE unchanged")
    static let dataURLEncode = Flag(
        "data-urlencode", value: .bytes("DATA"), help: "Like -d, but URL-encode TEXT, NAME=TEXT, @FILE or NAME@FILE")
    static let jsonBody = Flag("json", value: .bytes("DATA"), help: "POST and accept JSON; @FILE reads it")
    static let form = Flag(
        "form", "F", value: .text("NAME=VALUE"),
        help: "POST a multipart form. @FILE attaches a file, <FILE reads the value; then ;type= ;filename= ;headers=")
    static let formString = Flag("form-string", value: .text("NAME=TEXT"), help: "Like -F, but TEXT is literal")
    static let uploadFile = Flag(
        "upload-file", "T", value: .file,
        help: "PUT a file, or - for standard input. Its name is appended to a URL that ends in /")
    static let dataInQuery = Flag("get", "G", help: "Put the data in the URL's query, and use GET")
    static let head = Flag("head", "I", help: "Use HEAD, and write the response headers")
    static let range = Flag("range", "r", value: .text("RANGE"), help: "Ask for bytes, such as 0-99, 100- or -50")
}

/// What `get` sends, and how much it asks for.
struct ContentOptions: LoadOptions {
    static let flags = FlagGroup(
        "Content",
        [
            .data, .dataASCII, .dataRaw, .dataBinary, .dataURLEncode, .jsonBody, .form, .formString, .uploadFile,
            .dataInQuery,
            .head, .range,
        ])

    private var method: FerryMethod?
    private var body: FerryBody?
    private var query = Data()
    private var headers = FerryHeaders()

    init(_ arguments: Arguments) async throws {
        let pieces: [Arguments.Use] = arguments.uses(
            of: .data, .dataASCII, .dataRaw, .dataBinary, .dataURLEncode, .jsonBody)
        let parts: [Arguments.Use] = arguments.uses(of: .form, .formString)
        let rivals: [Flag] = [
            arguments[.dataInQuery] ? nil : pieces.first?.flag, parts.first?.flag,
            arguments[.uploadFile] ? .uploadFile : nil, arguments[.head] ? .head : nil,
        ].compactMap { $0 }
        guard rivals.count < 2 else {
            throw Failure.usage(
                "\(rivals[0].spelling) and \(rivals[1].spelling) make different requests", advice: "Use one")
        }

        if arguments[.dataInQuery] {
            query = try await PostData(pieces).bytes()
        } else if !pieces.isEmpty {
            body = try await PostData(pieces).body()
            body?.mediaType = arguments[.jsonBody] ? "application/json" : "application/x-www-form-urlencoded"
        }
        if !parts.isEmpty { body = .multipart(try await FerryMultipartForm(parts)) }
        method = arguments[.head] ? .head : body == nil ? nil : .post
        if arguments[.jsonBody] { headers["Accept"] = "application/json" }
        headers["Range"] = try arguments.value(.range, expecting: "bytes such as 0-99, 100- or -50", Self.rangeField)
    }

    func prepare(_ request: inout FerryRequest) throws {
        if let method { request.method = method }
        if let body { request.body = body }
        request.url = try request.url.appending(typedQuery: query)
        request.headers.addMissing(from: headers)
    }

    private static func rangeField(_ text: String) -> String? {
        let text: String = text.contains("-") ? text : text + "-"
        let isValid: Bool = text.split(separator: ",", omittingEmptySubsequences: false).allSatisfy { range in
            range.utf8.count > 1 && range.utf8.filter { !$0.isDigit } == [UInt8(ascii: "-")]
        }
        return isValid ? "bytes=\(text)" : nil
    }
}
