import Ferry
import FoundationEssentials

/// The kernel's view of batteries and chargers.
struct PowerSupply: Sendable {
    var folder: String = "/sys/class/power_supply"
    /// The polling interval. These files do not support change notifications.
    var interval: Duration = .seconds(30)

    /// True unless a battery that powers the machine is running down, with no charger plugged in. It blocks.
    var isOnMains: Bool {
        var isDischarging: Bool = false
        for name in (try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? [] {
            // Ignore the batteries of peripherals, such as a mouse.
            guard read("scope", of: name) != "Device" else { continue }
            if read("status", of: name) == "Discharging" {
                isDischarging = true
            } else if read("type", of: name) != "Battery", ["1", "2"].contains(read("online", of: name)) {
                return true
            }
        }
        return !isDischarging
    }

    private func read(_ attribute: String, of supply: String) -> String {
        let data: Data? = try? OpenFile(reading: "\(folder)/\(supply)/\(attribute)").read(upTo: 64)
        return String(decoding: (data ?? Data()).prefix { $0 != UInt8(ascii: "\n") }, as: UTF8.self)
    }
}
