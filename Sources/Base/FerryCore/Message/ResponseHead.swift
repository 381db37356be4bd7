/// All of a response but its body. A response passes through every layer, so this is one pointer.
@usableFromInline
struct ResponseHead: Sendable {
    struct Fields {
        var status: FerryStatus
        var headers: FerryHeaders
        var request: FerryRequest
        var originalRequest: FerryRequest
        var version: FerryHTTPVersion?
        var exchange: (any ExchangeRecord)?
        var contentObserver: (any ContentObserver)?
        var upgradedChannel: (any WebSocketChannel)?
        var attachments = Attachments()
    }

    /// Unchecked because only a uniquely referenced box is mutated.
    private final class Box: @unchecked Sendable {
        @exclusivity(unchecked) var fields: Fields

        init(_ fields: Fields) { self.fields = fields }
    }

    private var box: Box

    init(status: FerryStatus, headers: FerryHeaders, request: FerryRequest) {
        box = Box(Fields(status: status, headers: headers, request: request, originalRequest: request))
    }

    var fields: Fields {
        @inline(__always) _read { yield box.fields }
        @inline(__always) _modify {
            if !isKnownUniquelyReferenced(&box) { box = Box(box.fields) }
            yield &box.fields
        }
    }
}
