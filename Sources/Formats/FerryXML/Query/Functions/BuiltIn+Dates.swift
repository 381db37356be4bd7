import FerryPlatform

extension BuiltIn {
    static let dates: [BuiltIn] = [AtomicType.date, .time, .dateTime].flatMap { type in
        [current(type)] + (type == .time ? [] : dateParts(type)) + (type == .date ? [] : timeParts(type))
    }

    private static func current(_ type: AtomicType) -> BuiltIn {
        BuiltIn("current-\(type.rawValue)", []) { call in
            let milliseconds = Int(Date().timeIntervalSince1970 * 1000)
            let now: Moment =
                call.evaluator.now
                ?? Moment(secondsSince1970: milliseconds / 1000, nanoseconds: Int32(milliseconds % 1000) * 1_000_000)
            call.evaluator.now = now
            return [try Item.moment(now).cast(to: type)]
        }
    }

    private static func dateParts(_ type: AtomicType) -> [BuiltIn] {
        [
            part("year", of: type) { .integer($0.date.year) },
            part("month", of: type) { .integer($0.date.month) },
            part("day", of: type) { .integer($0.date.day) },
        ]
    }

    private static func timeParts(_ type: AtomicType) -> [BuiltIn] {
        [
            part("hours", of: type) { .integer($0.secondOfDay / 3600) },
            part("minutes", of: type) { .integer($0.secondOfDay / 60 % 60) },
            part("seconds", of: type) {
                try Item.string("\($0.secondOfDay % 60).\($0.nanoseconds.padded(9))").cast(to: .decimal)
            },
        ]
    }

    private static func part(_ name: String, of type: AtomicType, _ read: @escaping @Sendable (Moment) throws -> Item)
        -> BuiltIn
    {
        BuiltIn("\(name)-from-\(type.rawValue)", [.optional(type)]) {
            guard case .moment(let moment) = $0[0].first else { return [] }
            return [try read(moment)]
        }
    }
}
