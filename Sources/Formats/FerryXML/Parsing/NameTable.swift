/// Makes one `FerryXMLName` for each different name, found again by the addresses that libxml2 has interned it at.
struct NameTable: ~Copyable {
    typealias Text = UnsafePointer<UInt8>?

    /// A name that lives as long as the table.
    typealias Handle = Unmanaged<FerryXMLName.Storage>

    /// A name, or without `local` the binding of the default namespace or of an undeclared prefix.
    struct Key: Hashable {
        let local: Text
        var prefix: Text = nil
        var uri: Text = nil
    }

    private typealias Slot = (key: Key, handle: Handle)?

    private static var cacheSize: Int { 128 }

    /// A cache that lets nearly every lookup skip the dictionary's hashing.
    private let cache: UnsafeMutablePointer<Slot> = .allocate(capacity: cacheSize)
    private var names: [Key: FerryXMLName] = [:]
    private var byteCount: Int = 0

    init() { cache.initialize(repeating: nil, count: Self.cacheSize) }

    deinit { cache.deallocate() }

    @inline(__always)
    mutating func handle(for key: Key) throws(FerryXMLError) -> Handle {
        let mixed: UInt64 = UInt64(UInt(bitPattern: key.local) &+ UInt(bitPattern: key.uri)) &* 0x9E37_79B9_7F4A_7C15
        let slot: UnsafeMutablePointer<Slot> = cache + Int(mixed >> 32) % Self.cacheSize
        if let cached = slot.pointee, cached.key == key { return cached.handle }
        let handle: Handle = .passUnretained(try lookUp(key).storage)
        slot.pointee = (key, handle)
        return handle
    }

    @inline(never)
    private mutating func lookUp(_ key: Key) throws(FerryXMLError) -> FerryXMLName {
        if let name = names[key] { return name }
        let prefix = String(key.prefix)
        // A namespace of its own keeps an undeclared `itunes:title` apart from `title`.
        let uri: String = key.prefix != nil && key.uri == nil ? "urn:x-undeclared:\(prefix)" : String(key.uri)
        let isBinding: Bool = key.local == nil
        let name: FerryXMLName =
            isBinding
            ? FerryXMLName(binding: prefix, to: uri) : FerryXMLName(local: String(key.local), prefix: prefix, uri: uri)
        byteCount += name.description.utf8.count + name.uri.utf8.count
        guard names.count < FerryXMLReadingOptions.maximumNames, byteCount <= FerryXMLReadingOptions.maximumNameBytes
        else {
            throw .limit(
                "The document has more than \(FerryXMLReadingOptions.maximumNames) different names, or "
                    + "\(FerryXMLReadingOptions.maximumNameBytes) bytes of them")
        }
        names[key] = name
        return name
    }
}

extension String {
    /// Copies a string of libxml2's. Null gives the empty string.
    init(_ text: NameTable.Text) { self = text.map { String(cString: $0) } ?? "" }
}
