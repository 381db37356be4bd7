internal import CFerryLibXML2
import FerryPlatform

/// Parses one document from chunks of bytes: decodes them, frames whole tokens and gives those to libxml2.
final class PushParser {
    /// Input is parsed in slices of this size, which bounds the tape.
    static let sliceSize: Int = 4096

    private static let isLibraryReady: Void = xmlInitParser()
    /// libxml2 waits on up to 300 bytes of text. More than this, given whole tokens, means that it is stuck on a fault.
    private static let mostUnparsed: Int = 512

    let handler: SAXHandler
    private let options: FerryXMLReadingOptions
    private var decoder: InputDecoder
    /// Nil unless the options ask for repairs.
    private var repairer: MarkupRepairer?
    private var framer = MarkupFramer()
    /// Decoded input that libxml2 has not been given.
    private var held: [UInt8] = []
    /// Where libxml2's input starts, after leading white space.
    private var origin = Position()
    private var hasStarted: Bool = false

    init(options: FerryXMLReadingOptions) {
        Self.isLibraryReady
        self.options = options
        decoder = InputDecoder(options: options)
        if options.isLenient || options.escapesForbiddenCharacters {
            repairer = MarkupRepairer(options.isLenient ? .replacing : .escaping)
        }
        handler = SAXHandler(options: options)
        var callbacks: xmlSAXHandler = SAXHandler.callbacks()
        handler.context = xmlCreatePushParserCtxt(&callbacks, Unmanaged.passUnretained(handler).toOpaque(), nil, 0, nil)
        // `XML_PARSE_HUGE` turns off libxml2's limits, which differ between versions. Ferry enforces its own.
        let flags: [xmlParserOption] = [XML_PARSE_NOENT, XML_PARSE_NONET, XML_PARSE_HUGE, XML_PARSE_IGNORE_ENC]
        xmlCtxtUseOptions(handler.context, flags.reduce(0) { $0 | Int32($1.rawValue) })
        ferry_xml_lift_amplification_limit(handler.context)
    }

    deinit {
        // libxml2 makes a document of its own for entities, and leaves it to the caller.
        xmlFreeDoc(handler.context?.pointee.myDoc)
        xmlFreeParserCtxt(handler.context)
    }

    var position: Position { absolute(handler.position) }

    /// Parses the next slice onto the tape. After an error the parser must not be fed again.
    func feed(_ slice: Bytes) throws(FerryXMLError) {
        do { try take(slice, isFinal: false) } catch { throw error.suggestingLenience(!options.isLenient) }
    }

    func finish() throws(FerryXMLError) {
        do { try takeEnd() } catch { throw error.suggestingLenience(!options.isLenient) }
    }

    private func takeEnd() throws(FerryXMLError) {
        try take(Bytes(start: nil, count: 0), isFinal: true)
        guard hasStarted else {
            throw FerryXMLError(.truncated, "The input ends before the root element").at(endOfInput)
        }
        let end: Position = endOfInput
        do {
            try parse(count: handler.isRootClosed && framer.openMarkup == nil ? held.count : 0, isLast: true)
            if framer.openMarkup == nil { return }
        } catch {
            guard error.code == .truncated else { throw error }
        }
        let place: String? = framer.openMarkup ?? handler.openElement.map { "<\($0.description.excerpt())>" }
        let words: String = place.map { "inside \($0)" } ?? "before the root element"
        throw FerryXMLError(.truncated, "The input ends \(words)").at(end)
    }

    private func take(_ bytes: Bytes, isFinal: Bool) throws(FerryXMLError) {
        handler.tape.clear()
        guard repairer == nil else { return try repair(bytes, isFinal: isFinal) }
        do { try decoder.decode(bytes, isFinal: isFinal, into: &held) } catch { throw error.at(endOfInput) }
        try parseHeld(isFinal: isFinal)
    }

    private func repair(_ bytes: Bytes, isFinal: Bool) throws(FerryXMLError) {
        var decoded: [UInt8] = []
        do { try decoder.decode(bytes, isFinal: isFinal, into: &decoded) } catch { throw error.at(endOfInput) }
        let repaired: [UInt8] = repairer?.repair(decoded, isFinal: isFinal) ?? []
        // In slices, because the framer applies its limits only to tokens that it sees unfinished.
        for start in stride(from: 0, to: repaired.count, by: Self.sliceSize) {
            held += repaired[start...].prefix(Self.sliceSize)
            try parseHeld(isFinal: false)
        }
        if isFinal { try parseHeld(isFinal: true) }
        guard repairer?.heldCount ?? 0 <= options.tokenLimit else {
            throw FerryXMLError.tokenTooLong(options.tokenLimit).at(endOfInput)
        }
    }

    private func parseHeld(isFinal: Bool) throws(FerryXMLError) {
        if !hasStarted { hasStarted = try start(isFinal: isFinal) }
        if hasStarted {
            let count: Int = framer.takeWholeTokens(of: &held)
            if count > 0 { try parse(count: count, isLast: false) }
            if handler.unparsed.count > Self.mostUnparsed {
                // Signal the end of the input, so that libxml2 reports the error.
                try parse(count: 0, isLast: true)
                throw FerryXMLError(.malformed, "The markup here cannot be read").at(position)
            }
            if let error = framer.excess(heldCount: held.count, limit: options.tokenLimit) {
                throw error.at(position)
            }
        }

    }

    /// Drops leading white space, and tells whether enough has come to see that the rest is markup.
    private func start(isFinal: Bool) throws(FerryXMLError) -> Bool {
        let blanks: ArraySlice<UInt8> = held.prefix(while: \.isXMLSpace)
        origin.advance(over: blanks)
        held.removeFirst(blanks.count)
        guard let first = held.first else { return false }
        // A zero would make libxml2 guess at an encoding of its own.
        guard first == .lessThan, held.dropFirst().first != 0 else {
            if first == 0 || first == .lessThan {
                throw FerryXMLError(
                    .invalidEncoding,
                    "The input is not XML, or is UTF-16 with neither a byte order mark nor a declaration"
                ).at(origin)
            }
            let isGzip: Bool = first == 0x1F
            let hint: String = isGzip ? "; if it is compressed, unpack it first" : ""
            throw FerryXMLError(.malformed, "The input is not XML: it does not start with a tag\(hint)").at(origin)
        }
        let declaration: String.UTF8View = "<?xml".utf8
        if held.count <= declaration.count, declaration.starts(with: held), !isFinal { return false }
        if !options.allowsLeadingWhitespace, origin != Position(), held.starts(with: declaration),
            held.dropFirst(declaration.count).first?.isXMLSpace == true
        {
            throw FerryXMLError(.malformed, "There is white space before the XML declaration").at(origin)
        }
        return held.count > 1 || isFinal
    }

    private func parse(count: Int, isLast: Bool) throws(FerryXMLError) {
        handler.noteInput(byteCount: count)
        guard let context = handler.context else { throw .outOfMemory }
        // libxml2 often reports a failed allocation as a syntax error, or just stops.
        let (status, lackedMemory): (Int32, Bool) = held.withUnsafeBytes {
            errno = 0
            let status: Int32 = xmlParseChunk(
                context, $0.baseAddress?.assumingMemoryBound(to: CChar.self), Int32(count), isLast ? 1 : 0)
            return (status, errno == ENOMEM)
        }
        held.removeFirst(count)
        let isSound: Bool = status == 0 || context.pointee.wellFormed == 1 && ferry_xml_is_stopped(context) == 0
        // malloc also sets ENOMEM when it succeeds at a second try, so ask for as much as libxml2 may have wanted.
        if lackedMemory, handler.failure != nil || !isSound, ferry_xml_can_allocate(2 * options.tokenLimit) == 0 {
            throw FerryXMLError.outOfMemory.at(position)
        }
        if let failure = handler.failure {
            let undecodable = FerryXMLError(
                .invalidEncoding, "The input is not valid \(decoder.encodingName)")
            throw (failure.code == .invalidEncoding ? undecodable : failure).at(absolute(failure.position))
        }
        guard isSound else { throw FerryXMLError(.malformed, "libxml2 stopped with error \(status)").at(position) }
    }

    private var endOfInput: Position {
        var end: Position = position
        end.advance(over: handler.unparsed)
        end.advance(over: held)
        return end
    }

    private func absolute(_ position: Position) -> Position {
        Position(
            line: position.line + origin.line - 1,
            column: position.column + (position.line == 1 ? origin.column - 1 : 0))
    }
}
