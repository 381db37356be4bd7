/// A question, and whether it is sent by multicast or to the name servers.
struct Lookup: Hashable, Sendable {
    let key: DNSKey
    let isMulticast: Bool
}
