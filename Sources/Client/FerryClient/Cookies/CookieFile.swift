import FerryCore
import FerryPlatform

/// The Netscape cookie file that curl, wget and Python use: one cookie per line, in seven tab-separated fields.
package struct CookieFile: Sendable {
    private static let heading: String = "# Netscape HTTP Cookie File"
    private static let versionLabel: String = "# Ferry cookie file, version "
    /// Version 2 adds the lines that name a cookie's owner.
    private static let version: Int64 = 2
    /// Stands on the line before a cookie that belongs to one credential. Other programs take it for a comment.
    private static let ownerLabel: String = "# For credential "
    private static let httpOnlyMark: String = "#HttpOnly_"
    private static let tab: UInt8 = 0x09
    /// The end of the year 9999.
    private static let latestExpiry: Double = 253_402_300_799

    private(set) var cookies: [FerryCookie] = []
    /// Counted from 1, and only the first thousand.
    private(set) var damagedLines: [Int] = []
    private var hasHeading: Bool = false

    /// False for what is surely some other file.
    var isRecognized: Bool { hasHeading || !cookies.isEmpty || damagedLines.isEmpty }

    /// Blocks.
    init(path: String) throws(FerryError) {
        var rest: ArraySlice<UInt8> = try Self.utf8(of: OpenFile(reading: path))[...]
        var number: Int = 0
        var owner: CookieOwner?
        while !rest.isEmpty {
            let line: ArraySlice<UInt8> = rest.take { $0 != 0x0A && $0 != 0x0D }.drop(while: \.isSpaceOrTab)
            rest = rest.dropFirst(rest.starts(with: [0x0D, 0x0A]) ? 2 : 1)
            number += 1
            if line.starts(with: Self.ownerLabel.utf8) {
                owner = CookieOwner(
                    digest: String(decoding: line.dropFirst(Self.ownerLabel.utf8.count).trimmingSpaces, as: UTF8.self))
            } else if line.first == UInt8(ascii: "#"), !line.starts(with: Self.httpOnlyMark.utf8) {
                try read(comment: line, in: path)
            } else if var cookie = Self.cookie(in: line) {
                cookie.owner = owner.take()
                cookies.append(cookie)
            } else if !line.isEmpty, damagedLines.count < 1000 {
                damagedLines.append(number)
            }
        }
    }

    /// Leaves out a cookie with a tab in it, which the format cannot hold.
    package static func text(of cookies: [FerryCookie]) -> Data {
        var text: [UInt8] = Array("\(heading)\n\(versionLabel)\(version)\n\n".utf8)
        for cookie in cookies {
            let expiry: Double = cookie.expires.map { min(max(1, $0.timeIntervalSince1970), latestExpiry) } ?? 0
            let start: [String] = [
                (cookie.isHTTPOnly ? httpOnlyMark : "") + (cookie.includesSubdomains ? "." : "") + cookie.domain,
                cookie.includesSubdomains ? "TRUE" : "FALSE", cookie.path, cookie.isSecure ? "TRUE" : "FALSE",
                String(Int64(expiry)),
            ]
            let fields: [[UInt8]] = start.map { Array($0.utf8) } + [cookie.nameBytes, cookie.valueBytes]
            guard !fields.contains(where: { $0.contains(tab) }) else { continue }
            if let owner = cookie.owner { text += "\(ownerLabel)\(owner.digest)\n".utf8 }
            text += fields.joined(separator: [tab])
            text.append(0x0A)
        }
        return Data(text)
    }

    private static func utf8(of file: OpenFile) throws(FerryError) -> [UInt8] {
        let data: Data = try file.readToEnd(limit: CookieLimits.fileBytes)
        // A cookie's value is bytes in no particular encoding, so only UTF-16 and UTF-32 are checked.
        do {
            return try data.withUnsafeBytes { bytes in
                try TextDecoder(label: nil).withUTF8(of: bytes) { text, encoding in
                    encoding == "UTF-8" ? Array(text) : Array(try TextDecoder(label: nil).text(of: bytes).utf8)
                }
            }
        } catch {
            let subject: String = "The cookie file \(file.path.quoted)"
            throw FerryError(.cannotReadFile, (error as? TextError)?.message(about: subject) ?? "\(subject) is damaged")
        }
    }

    private mutating func read(comment: ArraySlice<UInt8>, in path: String) throws(FerryError) {
        if comment.starts(with: Self.heading.utf8) || comment.starts(with: "# HTTP Cookie File".utf8) {
            hasHeading = true
        }
        guard comment.starts(with: Self.versionLabel.utf8),
            let stated = comment.dropFirst(Self.versionLabel.utf8.count).trimmingSpaces.withUnsafeBytes(\.decimalValue),
            stated > Self.version
        else { return }
        throw FerryError(
            .cannotReadFile, "The cookie file \(path.quoted) has version \(stated); it needs a newer Ferry")
    }

    private static func cookie(in line: ArraySlice<UInt8>) -> FerryCookie? {
        let isHTTPOnly: Bool = line.starts(with: httpOnlyMark.utf8)
        let rest: ArraySlice<UInt8> = line.dropFirst(isHTTPOnly ? httpOnlyMark.utf8.count : 0)
        // Copying from a terminal or a page turns tabs into spaces. An editor may trim the tab before an empty value.
        let hasTabs: Bool = rest.contains(tab)
        let fields: [ArraySlice<UInt8>] = rest.trimmingSpaces
            .split(separator: hasTabs ? tab : 0x20, maxSplits: 6, omittingEmptySubsequences: !hasTabs)
            .map(\.trimmingSpaces)
        guard fields.count >= 6, fields.last?.contains(tab) == false, let includesSubdomains = flag(fields[1]),
            let isSecure = flag(fields[3]), let expiry = seconds(fields[4])
        else { return nil }
        // The flag alone says whether subdomains are included, as in curl.
        let domain: ArraySlice<UInt8> = fields[0].dropFirst(fields[0].first == UInt8(ascii: ".") ? 1 : 0)
        var cookie = FerryCookie(
            name: "", value: "", domain: String(decoding: domain, as: UTF8.self),
            includesSubdomains: includesSubdomains, path: String(decoding: fields[2], as: UTF8.self),
            expires: expiry == 0 ? nil : Date(timeIntervalSince1970: expiry), isSecure: isSecure,
            isHTTPOnly: isHTTPOnly)
        cookie.nameBytes = Array(fields[5])
        cookie.valueBytes = fields.count > 6 ? Array(fields[6]) : []
        return try? cookie.checked(against: .system)
    }

    private static func flag(_ field: ArraySlice<UInt8>) -> Bool? {
        field.withUnsafeBytes { $0.equalsIgnoringCase("true") ? true : $0.equalsIgnoringCase("false") ? false : nil }
    }

    /// Zero for a session cookie, which Python leaves empty and some browsers' exporters write as -1.
    private static func seconds(_ field: ArraySlice<UInt8>) -> Double? {
        if field.isEmpty || field.elementsEqual("-1".utf8) { return 0 }
        guard field.allSatisfy({ $0.isDigit || $0 == UInt8(ascii: ".") }) else { return nil }
        return Double(String(decoding: field, as: UTF8.self)).map { min($0, latestExpiry) }
    }
}
