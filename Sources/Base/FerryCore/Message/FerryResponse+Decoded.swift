private struct DecodedContent {}

extension FerryResponse {
    /// Whether a content coding has been undone, so that the body is not the bytes that the server's ranges count.
    package var isContentDecoded: Bool {
        get { attachments[DecodedContent.self] != nil }
        set { attachments[DecodedContent.self] = newValue ? DecodedContent() : nil }
    }
}
