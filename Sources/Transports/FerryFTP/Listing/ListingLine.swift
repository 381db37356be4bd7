import FerryCore
import FoundationEssentials

/// One line of a listing. Names stay bytes, since a server's need not be UTF-8.
struct ListingLine {
    var name: ArraySlice<UInt8>
    var kind: FerryRemoteEntry.Kind = .other
    var size: Int64?
    var date: Date?
    var permissions: Int?
    var linkTarget: ArraySlice<UInt8>?

    /// Whether it stands for the listed folder or its parent.
    var isFolderItself: Bool { name.elementsEqual(".".utf8) || name.elementsEqual("..".utf8) }

    /// `type=file;size=5;modify=20240131120000; name` (RFC 3659 7.2).
    init?(facts line: ArraySlice<UInt8>) {
        guard let space = line.firstRange(of: "; ".utf8)?.upperBound ?? (line.first == 0x20 ? line.startIndex + 1 : nil)
        else { return nil }
        name = line[space...]
        for fact in line[..<space].split(separator: UInt8(ascii: ";")) {
            guard let mark = fact.firstIndex(of: UInt8(ascii: "=")) else { continue }
            let value: ArraySlice<UInt8> = fact[(mark + 1)...]
            switch (fact[..<mark].text.lowercased(), value.text.lowercased()) {
            case ("type", "file"): kind = .file
            case ("type", "dir"): kind = .directory
            case ("type", "cdir"), ("type", "pdir"): name = ArraySlice(".".utf8)
            case ("type", let type) where type.hasPrefix("os.unix=slink") || type == "os.unix=symlink":
                kind = .symbolicLink
                linkTarget = value.split(separator: UInt8(ascii: ":"), maxSplits: 1).dropFirst().first
            case ("size", _): size = value.number.map(Int64.init)
            case ("unix.mode", let mode):
                permissions = UInt32(mode.trimmingPrefix("0o"), radix: 8).map { Int($0 & 0o7777) }
            case ("modify", _) where value.count >= 14:
                let parts: [Int] = [0..<4, 4..<6, 6..<8, 8..<10, 10..<12, 12..<14].compactMap {
                    value.dropFirst($0.lowerBound).prefix($0.count).number
                }
                date = Self.date(parts)
            default: break
            }
        }
    }

    /// `-rw-r--r-- 1 owner group 5 Jan 31 12:00 name`. The columns before the size vary, so the date is looked for.
    init?(unix line: ArraySlice<UInt8>, now: Date) {
        let words: [ArraySlice<UInt8>] = line.split(separator: 0x20, maxSplits: 16)
        guard words.count >= 6, let mode = words.first, mode.count >= 10, let type = mode.first,
            "-dlbcpsD".utf8.contains(type)
        else { return nil }
        for index in 2..<words.count - 3 {
            guard let size = words[index - 1].number,
                let month = CivilDate.month(named: words[index]),
                let day = words[index + 1].number, let last = words[index + 2].numbers(between: ":"),
                words[index + 2].count >= 4
            else { continue }
            name = line[(words[index + 2].endIndex + 1)...]
            kind = ["-": .file, "d": .directory, "l": .symbolicLink][Unicode.Scalar(type)] ?? .other
            self.size = kind == .other ? nil : Int64(size)
            permissions = Self.permissions(Array(mode.dropFirst().prefix(9)))
            if last.count == 1 {
                date = Self.date([last[0], month, day, 0, 0, 0])
            } else {
                // Use the latest year that does not put the date in the future, allowing one day for time zones.
                let year: Int = 1970 + Int(now.timeIntervalSince1970 / 31_556_952)
                date = (-2...1).reversed().lazy.compactMap { Self.date([year + $0, month, day] + last + [0]) }
                    .first { $0.timeIntervalSince(now) <= 86_400 }
            }
            if kind == .symbolicLink, let arrow = name.firstRange(of: " -> ".utf8) {
                (name, linkTarget) = (name[..<arrow.lowerBound], name[arrow.upperBound...])
            }
            return
        }
        return nil
    }

    /// `01-31-24  12:00PM  <DIR>  name`, with a size in place of `<DIR>` for a file.
    init?(dos line: ArraySlice<UInt8>) {
        let words: [ArraySlice<UInt8>] = line.split(separator: 0x20, maxSplits: 3)
        guard words.count == 4, let day = words[0].numbers(between: "-"), day.count == 3 else { return nil }
        let half: String = words[1].suffix(2).text.lowercased()
        let isTwelveHour: Bool = half == "am" || half == "pm"
        guard let time = words[1].dropLast(isTwelveHour ? 2 : 0).numbers(between: ":"), time.count == 2 else {
            return nil
        }
        size = words[2].filter { $0 != UInt8(ascii: ",") }[...].number.map(Int64.init)
        guard size != nil || words[2].text == "<DIR>" else { return nil }
        kind = size == nil ? .directory : .file
        name = words[3].drop { $0 == 0x20 }
        let year: Int = day[2] >= 100 ? day[2] : day[2] + (day[2] < 70 ? 2000 : 1900)
        let hour: Int = isTwelveHour ? time[0] % 12 + (half == "pm" ? 12 : 0) : time[0]
        date = Self.date([year, day[0], day[1], hour, time[1], 0])
    }

    private static func permissions(_ letters: [UInt8]) -> Int {
        var bits: Int = 0
        for (index, letter) in letters.enumerated() {
            if "rwxst".utf8.contains(letter) { bits |= 0o400 >> index }
            if "sStT".utf8.contains(letter) { bits |= 0o4000 >> (index / 3) }
        }
        return bits
    }

    /// From year, month, day, hour, minute and second. Nil if there is no such moment.
    private static func date(_ parts: [Int]) -> Date? {
        guard parts.count == 6, (1...9999).contains(parts[0]),
            let time = CivilTime(
                year: parts[0], month: parts[1], day: parts[2], hour: parts[3], minute: parts[4], second: parts[5])
        else { return nil }
        return Date(timeIntervalSince1970: Double(time.secondsSince1970))
    }
}

extension ArraySlice<UInt8> {
    var text: String { String(decoding: self, as: UTF8.self) }

    fileprivate var number: Int? { allSatisfy(\.isDigit) ? Int(text) : nil }

    fileprivate func numbers(between separator: Unicode.Scalar) -> [Int]? {
        let parts: [Int?] = split(separator: UInt8(ascii: separator), omittingEmptySubsequences: false).map(\.number)
        return parts.contains(nil) ? nil : parts.compactMap { $0 }
    }
}
