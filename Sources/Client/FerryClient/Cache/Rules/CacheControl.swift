import FerryCore

/// The directives of a request's or response's `Cache-Control` that concern a private cache (RFC 9111 5.2, RFC 5861).
///
/// Times are in seconds. Reading allocates nothing, as every response is read.
struct CacheControl: Sendable {
    /// What any greater number of seconds counts as (RFC 9111 1.2.2).
    static let longestTime: Double = 2_147_483_648

    var maxAge: Double?
    var maxStale: Double?
    var minFresh: Double?
    var staleWhileRevalidate: Double?
    var staleIfError: Double?
    var noStore: Bool = false
    /// Also where it names fields, as the RFC allows.
    var noCache: Bool = false
    var mustRevalidate: Bool = false
    var mustUnderstand: Bool = false
    var onlyIfCached: Bool = false
    var isPublic: Bool = false
    var isPrivate: Bool = false

    init() {}

    init(_ headers: FerryHeaders) {
        headers.forEachField { name, value in
            if name.equalsIgnoringCase("cache-control") { read(value) }
        }
    }

    /// Whether a response is not to be stored, whatever its status.
    var forbidsStoring: Bool { noStore && !mustUnderstand }

    mutating func read(_ field: UnsafeRawBufferPointer) {
        field.forEachListItem { item in
            let equals: Int = item.firstIndex(of: UInt8(ascii: "=")) ?? item.count
            apply(item.head(equals), argument: equals < item.count ? item.skipping(equals + 1) : nil)
        }
    }

    /// The value of a run of digits; nil for anything else.
    static func seconds(_ digits: UnsafeRawBufferPointer) -> Double? {
        guard !digits.isEmpty, digits.allSatisfy(\.isDigit) else { return nil }
        return min(digits.decimalValue.map { Double($0) } ?? longestTime, longestTime)
    }

    /// Of two values the first counts, and one that is not a number is 0 (RFC 9111 4.2.1).
    private mutating func apply(_ name: UnsafeRawBufferPointer, argument: UnsafeRawBufferPointer?) {
        var time: Double {
            guard let argument else { return 0 }
            let quote = UInt8(ascii: "\"")
            let isQuoted: Bool = argument.count > 1 && argument.first == quote && argument.last == quote
            return Self.seconds(isQuoted ? argument.head(argument.count - 1).skipping(1) : argument) ?? 0
        }
        switch CaselessName(name) {
        case "no-store": noStore = true
        case "no-cache": noCache = true
        case "max-age": maxAge = maxAge ?? time
        case "public": isPublic = true
        case "private": isPrivate = true
        case "must-revalidate": mustRevalidate = true
        case "must-understand": mustUnderstand = true
        case "stale-while-revalidate": staleWhileRevalidate = staleWhileRevalidate ?? time
        case "stale-if-error": staleIfError = staleIfError ?? time
        case "max-stale": maxStale = maxStale ?? (argument == nil ? .infinity : time)
        case "min-fresh": minFresh = minFresh ?? time
        case "only-if-cached": onlyIfCached = true
        default: break
        }
    }
}
