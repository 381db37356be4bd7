import FerryCore

/// Reads one HTTP/1 message, with any 1xx responses before it, from bytes however they are cut. It does no I/O.
package struct HTTP1Decoder {
    package enum Role: Equatable {
        case request
        case response(to: FerryMethod)
    }

    package enum Event {
        case head(HTTP1Head)
        /// A part of the input.
        case body(UnsafeRawBufferPointer)
        case end(trailers: FerryHeaders)
    }

    private enum Phase: Equatable {
        case startLine, headers, fixedBody, bodyUntilClose, chunkSize, chunkData, chunkEnd, trailers, done
    }

    private static let chunkLineLimit: Int = 16 << 10

    private let role: Role
    private let isStrict: Bool
    private let headerLimit: Int
    private var phase: Phase = .startLine
    private var head = HTTP1Head()
    private var section = FieldSection()
    private var partialLine: [UInt8] = []
    /// The bytes that the lines of the present section may still take.
    private var budget: Int
    private var interimCount: Int = 0
    private var remaining: Int64 = 0
    private var bodyCount: Int64 = 0

    package init(role: Role, maximumHeaderBytes: Int) {
        self.role = role
        isStrict = role == .request
        headerLimit = maximumHeaderBytes
        budget = maximumHeaderBytes
    }

    /// Whether anything but blank lines has come.
    package var hasBegun: Bool { phase != .startLine || interimCount > 0 || !partialLine.isEmpty }

    /// How many of the next bytes are plain body, which may be read elsewhere and told with `skipBody`.
    var plainBodyAhead: Int64 {
        phase == .fixedBody || phase == .chunkData ? remaining : phase == .bodyUntilClose ? .max : 0
    }

    /// How much of a body of stated length is still to come.
    package var remainingLength: Int64? { phase == .fixedBody ? remaining : nil }

    mutating func skipBody(_ count: Int) {
        bodyCount += Int64(count)
        if phase != .bodyUntilClose { remaining -= Int64(count) }
    }

    /// The next event, taking what it needs from `input`. Nil when all input is used, or the message has ended.
    package mutating func next(from input: inout UnsafeRawBufferPointer) throws(FerryError) -> Event? {
        while true {
            switch phase {
            case .done:
                return nil
            case .fixedBody where remaining == 0:
                phase = .done
                return .end(trailers: FerryHeaders())
            case .chunkData where remaining == 0:
                phase = .chunkEnd
                budget = 2
            case .fixedBody, .chunkData, .bodyUntilClose:
                guard !input.isEmpty else { return nil }
                let part: UnsafeRawBufferPointer = input.head(Int(min(Int64(input.count), plainBodyAhead)))
                input = input.skipping(part.count)
                skipBody(part.count)
                return .body(part)
            case .startLine, .headers, .chunkSize, .chunkEnd, .trailers:
                if phase == .headers, partialLine.isEmpty { try takeWholeFields(from: &input) }
                guard !input.isEmpty else { return nil }
                if let event = try takeLine(from: &input) { return event }
            }
        }
    }

    /// Tells of the input's end. Returns if that is also the message's proper end.
    package mutating func finish(isVouchedFor: Bool) throws(FerryError) {
        let peer: String = isStrict ? "client" : "server"
        switch phase {
        case .done:
            break
        case .bodyUntilClose where isVouchedFor:
            phase = .done
        case .bodyUntilClose:
            throw .unconfirmedEnd(after: bodyCount)
        case .startLine, .headers:
            let awaited: String = isStrict ? "request" : "reply"
            let moment: String = hasBegun ? "in the middle of the header fields" : "without a \(awaited)"
            throw FerryError(.connectionLost, "The \(peer) closed the connection \(moment)")
        default:
            throw truncation(because: "the \(peer) closed the connection")
        }
    }

    /// The error for a body that stops here.
    package func truncation(because reason: String, cause: (any Error)? = nil) -> FerryError {
        .truncated(
            after: bodyCount, of: phase == .fixedBody ? bodyCount + remaining : nil, because: reason, cause: cause)
    }

    // MARK: Lines

    /// Takes the fields that lie whole in `input` and end as they should, which is nearly all, in one tight loop.
    private mutating func takeWholeFields(from input: inout UnsafeRawBufferPointer) throws(FerryError) {
        while let end = input.head(min(input.count, budget)).find(0x0A), end > 1, input[end - 1] == 0x0D {
            try addField(input.head(end - 1))
            input = input.skipping(end + 1)
            budget -= end + 1
        }
    }

    private mutating func addField(_ line: UnsafeRawBufferPointer) throws(FerryError) {
        try section.add(line: line, isStrict: isStrict)
        guard section.count <= HTTPLimits.fields else { throw .headersTooLarge(limit: headerLimit) }
    }

    private mutating func takeLine(from input: inout UnsafeRawBufferPointer) throws(FerryError) -> Event? {
        // A TLS handshake may hold no line's end, and its sender would wait for ever.
        if isStrict, phase == .startLine, partialLine.isEmpty, !input[0].isTokenByte, input[0] != 0x0D {
            throw .malformed("The request is not HTTP/1; check the port and the scheme")
        }
        let searched: Int = min(input.count, budget)
        guard let newline = input.head(searched).find(0x0A) else {
            partialLine.append(contentsOf: input.head(searched))
            if phase == .startLine, !isStrict, !HTTP1Head.couldStartStatusLine(partialLine) { throw .notHTTP }
            guard input.count < budget else { throw overlongLine }
            budget -= searched
            input = input.skipping(searched)
            return nil
        }
        let line: UnsafeRawBufferPointer = input.head(newline)
        input = input.skipping(line.count + 1)
        budget -= line.count + 1
        guard !partialLine.isEmpty else { return try read(line: line) }
        var whole: [UInt8] = []
        swap(&whole, &partialLine)
        whole.append(contentsOf: line)
        return try whole.withUnsafeBytes { bytes in Result { () throws(FerryError) in try read(line: bytes) } }.get()
    }

    private var overlongLine: FerryError {
        switch phase {
        case .chunkSize: .malformed("A chunk's size line exceeds \(Self.chunkLineLimit) bytes")
        case .chunkEnd: .malformed("A chunk is longer than its stated size")
        default: .headersTooLarge(limit: headerLimit)
        }
    }

    private mutating func read(line raw: UnsafeRawBufferPointer) throws(FerryError) -> Event? {
        let hasReturn: Bool = raw.last == 0x0D
        if isStrict, !hasReturn { throw .malformed("A line ends without a carriage return") }
        let line: UnsafeRawBufferPointer = raw.head(raw.count - (hasReturn ? 1 : 0))
        switch phase {
        case .startLine:
            guard !line.isEmpty else { return nil }
            if isStrict { try head.readRequestLine(line) } else { try head.readStatusLine(line) }
            phase = .headers
        case .chunkSize:
            try readChunkSize(line)
        case .chunkEnd:
            guard line.isEmpty else { throw overlongLine }
            phase = .chunkSize
            budget = Self.chunkLineLimit
        case .headers where line.isEmpty:
            return .head(try finishHead())
        case .trailers where line.isEmpty:
            phase = .done
            return .end(trailers: section.take())
        default:
            try addField(line)
        }
        return nil
    }

    private mutating func finishHead() throws(FerryError) -> HTTP1Head {
        var finished = HTTP1Head()
        swap(&finished, &head)
        finished.headers = section.take()
        try FramingFields(finished.headers).apply(to: &finished, role: role)
        switch finished.framing {
        case _ where finished.isInterim:
            interimCount += 1
            guard interimCount <= HTTPLimits.interimResponses else { throw .tooManyInterimResponses }
            phase = .startLine
            budget = headerLimit
        case .length(let length):
            phase = .fixedBody
            remaining = length
        case .chunked:
            phase = .chunkSize
            budget = Self.chunkLineLimit
        case .untilClose: phase = .bodyUntilClose
        }
        return finished
    }

    private mutating func readChunkSize(_ line: UnsafeRawBufferPointer) throws(FerryError) {
        var size: Int64 = 0
        var digits: Int = 0
        while digits < line.count, let digit = line[digits].hexValue {
            guard size < 1 << 55 else { throw .malformed("A chunk's size is out of range") }
            size = size << 4 | Int64(digit)
            digits += 1
        }
        let extensions: UnsafeRawBufferPointer = line.skipping(digits).trimmingSpaces
        guard digits > 0, extensions.isEmpty || extensions[0] == UInt8(ascii: ";"), !extensions.contains(0x0D) else {
            throw .malformed("A chunk's size is not a hexadecimal number")
        }

        if size > 0 {
            (phase, remaining) = (.chunkData, size)
        } else {
            phase = .trailers
            budget = headerLimit
        }
    }
}
