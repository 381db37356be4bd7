/// Keeps the tickets of the rows that are on the screen or near it, as a list scrolls.
///
/// ```swift
/// viewport.show(visible: rows[40..<52], prefetching: rows[52..<64])
/// cell.image = viewport[rows[40]]?.heldValue ?? placeholder
/// ```
///
/// Releasing the viewport cancels all its tickets.
public final class FerryViewport<Resource: FerryResource> {
    private let loader: FerryResourceLoader<Resource>
    private var tickets: [Resource: FerryResourceLoader<Resource>.Ticket] = [:]

    /// Makes a viewport that shows nothing yet.
    public init(loader: FerryResourceLoader<Resource>) { self.loader = loader }

    deinit { for ticket in tickets.values { ticket.cancel() } }

    /// The ticket of a resource that is visible or prefetched.
    public subscript(resource: Resource) -> FerryResourceLoader<Resource>.Ticket? { tickets[resource] }

    /// Asks for these resources, in this order, and cancels the tickets of all others.
    ///
    /// A resource that failed is requested again only after it has left both lists and come back.
    public func show(visible: some Collection<Resource>, prefetching: some Collection<Resource>) {
        let shown = Set<Resource>(visible)
        for resource in Set(tickets.keys).subtracting(shown).subtracting(prefetching) {
            tickets.removeValue(forKey: resource)?.cancel()
        }
        // Raise priorities first, or a new row could take the slot of a prefetch that has also just become visible.
        for resource in visible { tickets[resource]?.setPriority(.visible) }
        for resource in visible where tickets[resource] == nil { tickets[resource] = loader.request(resource) }
        for resource in prefetching where !shown.contains(resource) {
            tickets[resource]?.setPriority(.prefetch)
            if tickets[resource] == nil { tickets[resource] = loader.request(resource, priority: .prefetch) }
        }
    }
}
