import FerryCore
import Glibc

/// The control messages that go with a datagram, as cmsg(3), ip(7) and RFC 3542 lay them out. Swift has neither the
/// `CMSG` macros nor `in6_pktinfo`.
enum PacketInfo {
    private static let headerSize: Int = MemoryLayout<cmsghdr>.size

    /// Fills in what `control` tells of `datagram`.
    static func read(_ control: UnsafeRawBufferPointer, into datagram: inout FerryDatagram) {
        var rest: UnsafeRawBufferPointer = control
        while rest.count >= headerSize {
            let header: cmsghdr = rest.loadUnaligned(as: cmsghdr.self)
            guard (headerSize...rest.count).contains(header.cmsg_len) else { return }
            let value: UnsafeRawBufferPointer = rest.head(header.cmsg_len).skipping(headerSize)
            switch (Int(header.cmsg_level), header.cmsg_type, value.count) {
            case (IPPROTO_IP, IP_PKTINFO, 12):
                datagram.interface = value.loadUnaligned(as: UInt32.self)
                datagram.replySource = FerryIPAddress(bytes: value[4..<8])
                datagram.destination = FerryIPAddress(bytes: value[8..<12])
            case (IPPROTO_IPV6, IPV6_PKTINFO, 20) where datagram.source.address.isIPv6:
                datagram.interface = value.loadUnaligned(fromByteOffset: 16, as: UInt32.self)
                datagram.destination = FerryIPAddress(bytes: value[0..<16])
                if datagram.destination?.isMulticast == false { datagram.replySource = datagram.destination }
            case (IPPROTO_IP, IP_TTL, 4), (IPPROTO_IPV6, IPV6_HOPLIMIT, 4):
                datagram.hopLimit = Int(value.loadUnaligned(as: Int32.self))
            default:
                break
            }
            rest = rest.skipping(min(aligned(header.cmsg_len), rest.count))
        }
    }

    /// The message that sends a datagram by `interface`, from `source`. With 0 or nil the kernel chooses.
    static func message(isIPv6: Bool, interface: UInt32, source: FerryIPAddress?) -> [UInt8] {
        guard interface != 0 || source != nil else { return [] }
        let index: [UInt8] = withUnsafeBytes(of: interface) { Array($0) }
        let address: [UInt8] = (source ?? .unspecified(isIPv6: isIPv6)).bytes
        let value: [UInt8] = isIPv6 ? address + index : index + address + [0, 0, 0, 0]
        var header: cmsghdr = cmsghdr()
        header.cmsg_len = headerSize + value.count
        (header.cmsg_level, header.cmsg_type) =
            isIPv6 ? (Int32(IPPROTO_IPV6), IPV6_PKTINFO) : (Int32(IPPROTO_IP), IP_PKTINFO)
        let padding: [UInt8] = Array(repeating: 0, count: aligned(value.count) - value.count)
        return withUnsafeBytes(of: header) { Array($0) } + value + padding
    }

    private static func aligned(_ count: Int) -> Int {
        (count + MemoryLayout<Int>.size - 1) & -MemoryLayout<Int>.size
    }
}
