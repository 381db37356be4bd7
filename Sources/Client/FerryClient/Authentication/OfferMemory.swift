import FerryCore
import Synchronization

/// Remembers past challenges, so that later requests answer them preemptively and save a round trip (RFC 7617 2.2).
final class OfferMemory: Sendable {
    private struct Place {
        let offer: Offer
        /// The deepest folder that holds every path at which the offer's space was met.
        let folder: [UInt8]
    }

    private static let maximumOrigins: Int = 1024
    private static let maximumSpacesPerOrigin: Int = 16

    private let places = Mutex<[Origin: [Place]]>([:])
    private let isInUse = Atomic<Bool>(false)

    var isEmpty: Bool { !isInUse.load(ordering: .relaxed) }

    /// The offer that a request for `path` is likely to meet: that of the deepest folder, and then the latest.
    func offer(at origin: Origin, path: Substring = "") -> Offer? {
        places.withLock { $0[origin] }?.filter { path.utf8.starts(with: $0.folder) }
            .max { $0.folder.count < $1.folder.count }?.offer
    }

    /// Returns the offer to answer. A known offer with the same nonce is reused, so that its nonce count continues.
    func keep(_ offer: Offer, path: Substring = "") -> Offer {
        isInUse.store(true, ordering: .relaxed)
        return places.withLock { places in
            var known: [Place] = places.removeValue(forKey: offer.space.origin) ?? []
            var (kept, folder): (Offer, [UInt8]) = (offer, Array(path.utf8))
            if let index = known.firstIndex(where: { $0.offer.space == offer.space }) {
                let old: Place = known.remove(at: index)
                folder = zip(folder, old.folder).prefix { $0 == $1 }.map(\.0)
                if old.offer.digest?.nonce == offer.digest?.nonce, !old.offer.isPresumed { kept = old.offer }
            }
            while let last = folder.last, last != UInt8(ascii: "/") { folder.removeLast() }
            if places.count >= Self.maximumOrigins { places.remove(at: places.startIndex) }
            places[offer.space.origin] =
                [Place(offer: kept, folder: folder)] + known.prefix(Self.maximumSpacesPerOrigin - 1)
            return kept
        }
    }
}
