import FerryCore

extension FerryError.Code {
    /// A service's name, type, domain, host name, port or TXT record is invalid. The message says why.
    public static let invalidService = Self(rawValue: "invalidService")
    /// No multicast-capable interface is up and has an address.
    public static let noMulticastInterface = Self(rawValue: "noMulticastInterface")
    /// A service did not answer in time.
    public static let serviceNotFound = Self(rawValue: "serviceNotFound")
    /// Another service has the name, and renaming is not allowed.
    public static let serviceNameTaken = Self(rawValue: "serviceNameTaken")
}

extension FerryError {
    static func invalid(_ what: String, _ text: String, _ rule: String) -> FerryError {
        FerryError(.invalidService, "The \(what) \(text.quoted) is invalid: \(rule)")
    }
}
