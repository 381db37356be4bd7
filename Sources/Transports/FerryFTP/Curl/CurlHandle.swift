internal import CFerryCurl
import FerryCore
import FoundationEssentials

/// A libcurl easy handle, for one thread at a time. An option that libcurl rejects throws, and is never skipped.
struct CurlHandle {
    let library: CurlLibrary
    let pointer: UnsafeMutableRawPointer

    init() throws(FerryError) {
        library = try CurlLibrary.shared()
        guard let pointer = library.makeHandle() else {
            throw FerryError(.systemLimitReached, "libcurl is out of memory")
        }
        self.pointer = pointer
    }

    func set(_ option: CURLoption, _ value: Int) throws(FerryError) {
        try check(ferry_curl_set_long(library.setOption, pointer, option, value), option)
    }

    func set(_ option: CURLoption, offset: Int64) throws(FerryError) {
        try check(ferry_curl_set_offset(library.setOption, pointer, option, offset), option)
    }

    func set(_ option: CURLoption, address: UnsafeRawPointer?) throws(FerryError) {
        try check(ferry_curl_set_pointer(library.setOption, pointer, option, address), option)
    }

    /// - Parameter callback: A `@convention(c)` function.
    func set<Function>(_ option: CURLoption, callback: Function) throws(FerryError) {
        try set(option, address: unsafeBitCast(callback, to: UnsafeRawPointer.self))
    }

    func set(_ option: CURLoption, text: String?) throws {
        guard let text else { return try set(option, address: nil) }
        try text.withCString { try set(option, address: $0) }
    }

    func set(_ option: CURLoption, bytes: Data) throws {
        try bytes.withUnsafeBytes { bytes in
            let blob: curl_blob = curl_blob(
                data: UnsafeMutableRawPointer(mutating: bytes.baseAddress), len: bytes.count,
                flags: UInt32(CURL_BLOB_COPY))
            try withUnsafePointer(to: blob) { try set(option, address: $0) }
        }
    }

    /// Nil where it is not known.
    func number(_ info: CURLINFO) -> Int64? {
        let number: Int64 = ferry_curl_get_number(library.getInfo, pointer, info)
        return number < 0 ? nil : number
    }

    private func check(_ code: CURLcode, _ option: CURLoption) throws(FerryError) {
        guard code != CURLE_OK else { return }
        throw FerryError(
            .libraryUnavailable,
            "libcurl refuses option \(option.rawValue) (\(String(cString: library.describe(code)))); "
                + "FTP and SFTP need version 7.80 or later, with OpenSSL and SSH")
    }
}
