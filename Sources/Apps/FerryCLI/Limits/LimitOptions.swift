import Ferry

extension Flag {
    static let limitRate = Flag(
        "limit-rate", value: .text("RATE"), help: "Limit the total rate in bytes per second, such as 500K")
    static let speedLimit = Flag(
        "speed-limit", "Y", value: .text("BYTES"), help: "Fail if below BYTES per second for --speed-time (1)")
    static let speedTime = Flag(
        "speed-time", "y", value: .text("SECONDS"), help: "How long the rate may stay below --speed-limit (30)")
    static let maxFileSize = Flag("max-filesize", value: .text("BYTES"), help: "Refuse a larger body, such as 10M")
}

/// Limits on the speed and the size of bodies.
struct LimitOptions: LoadOptions {
    static let flags = FlagGroup("Limits", [.limitRate, .speedLimit, .speedTime, .maxFileSize])

    private let arguments: Arguments

    init(_ arguments: Arguments) { self.arguments = arguments }

    func configure(_ configuration: inout FerrySession.Configuration) throws {
        if let size = try arguments.byteLimit(.maxFileSize) {
            configuration.middleware.append(SizeLimit(bytes: Int64(size), coversWholeFile: !arguments[.range]))
        }

        let rate: FerryRateLimit? = try arguments.byteLimit(.limitRate).map(FerryRateLimit.init)
        let speed: Int = try arguments.integer(.speedLimit) ?? 1
        let period: Duration = try arguments.seconds(.speedTime) ?? .seconds(30)
        var watch: SpeedWatch?
        if arguments[.speedLimit] || arguments[.speedTime], speed > 0, period > .zero {
            watch = SpeedWatch(bytesPerSecond: speed, period: period)
            // The speed check runs only when bytes arrive, so a complete stall is left to the idle timeout.
            let stated: Duration? = arguments[.idleTimeout] ? configuration.timeouts.idle : nil
            configuration.timeouts.idle = min(stated ?? period, period)
        }
        if rate != nil || watch != nil { configuration.hopMiddleware.append(Pacer(rate: rate, watch: watch)) }
    }
}
