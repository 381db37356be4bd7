/// The events of a document that is in memory, for formats that are built on XML.
package struct EventCursor {
    /// How many bytes have been parsed. Going tag by tag, that is the end of the tag whose event came last.
    package private(set) var offset: Int = 0

    private let bytes: [UInt8]
    private let goesTagByTag: Bool
    private let parser: PushParser
    private let events: EventReader
    private var isFinished: Bool = false
    private var failure: FerryXMLError?

    /// Going tag by tag is slower, and is for finding the place of a fault.
    package init(_ bytes: [UInt8], options: FerryXMLReadingOptions, goesTagByTag: Bool) {
        self.bytes = bytes
        self.goesTagByTag = goesTagByTag
        parser = PushParser(options: options)
        events = EventReader(parser)
    }

    /// The label of a document's encoding, given the `charset` that came with it.
    package static func encoding(of bytes: UnsafeRawBufferPointer, charset: String?) -> String? {
        EncodingDetector.label(of: bytes, charset: charset)
    }

    /// The original of a text that was read with `escapesForbiddenCharacters`.
    package static func restoringForbiddenCharacters(in text: String) -> String { CharacterRepair.restore(text) }

    /// The next event, or nil at the end. A fault is thrown after the events that came before it.
    package mutating func next() throws(FerryXMLError) -> FerryXMLEvent? {
        while true {
            if let event = events.take() { return event }
            if let failure { throw failure }
            guard !isFinished else { return nil }
            do { try advance() } catch { failure = error }
        }
    }

    private mutating func advance() throws(FerryXMLError) {
        var slice: ArraySlice<UInt8> = bytes[offset...].prefix(PushParser.sliceSize)
        if goesTagByTag, let end = slice.firstIndex(of: .greaterThan) { slice = slice[...end] }
        offset = slice.endIndex
        isFinished = slice.isEmpty
        if isFinished { try parser.finish() } else { try Array(slice).withUnsafeBufferPointer(parser.feed) }
    }
}
