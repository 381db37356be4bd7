#if FERRY_HTTP3
    import FerryCore
    import Glibc

    /// The protocol that runs on a QUIC connection's streams. No call may read, write or close the connection.
    @LoopActor
    package protocol QUICStreamHandler: AnyObject {
        /// The stream's window opens again only by `QUICConnection.extendWindow`.
        func received(_ bytes: UnsafeRawBufferPointer, isEnd: Bool, on streamID: Int64) throws(FerryError)
        func streamWasReset(_ streamID: Int64, errorCode: UInt64)
        func streamDidClose(_ streamID: Int64) throws(FerryError)

        /// Points `vectors` at the next bytes to send, which must stay where they are until they are acknowledged.
        func nextOutput(into vectors: UnsafeMutableBufferPointer<iovec>) throws(FerryError) -> QUICOutput?
        func didWrite(_ count: Int, isEnd: Bool, on streamID: Int64)
        func wasAcknowledged(_ count: Int, on streamID: Int64)
        func sendStateDidChange(to state: QUICSendState, on streamID: Int64)
    }

    /// Bytes that wait to be sent on one stream.
    package struct QUICOutput {
        let streamID: Int64
        let vectorCount: Int
        let isEnd: Bool

        package init(streamID: Int64, vectorCount: Int, isEnd: Bool) {
            self.streamID = streamID
            self.vectorCount = vectorCount
            self.isEnd = isEnd
        }
    }

    /// Whether a stream takes more bytes.
    package enum QUICSendState {
        case open
        /// Not until the peer's flow control window opens.
        case blocked
        case shut
    }
#endif
