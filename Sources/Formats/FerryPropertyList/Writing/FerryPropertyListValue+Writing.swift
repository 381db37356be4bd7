import FerryPlatform

extension FerryPropertyListValue {
    /// A format that lists can be written in.
    public struct Format: Sendable {
        fileprivate let write: @Sendable (FerryPropertyListValue) throws -> [UInt8]

        /// XML in UTF-8, laid out as Apple's tools lay it out. Dates lose any fraction of a second.
        public static let xml = Format(write: XMLWriter.write)

        /// `bplist00`, which holds every value exactly.
        public static let binary = Format(write: BinaryWriter.write)
    }

    /// Serializes the list in the given format.
    ///
    /// - Throws: `unrepresentable`, with the path, for an integer beyond 64 bits; and in XML, for a control character
    ///   or a date outside the years 0 to 9999.
    public func serialized(as format: Format) throws -> Data { Data(try format.write(self)) }
}
