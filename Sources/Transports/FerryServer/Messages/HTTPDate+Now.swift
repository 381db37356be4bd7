import FerryCore
import FerrySockets
import FoundationEssentials
import Glibc

@LoopActor
extension HTTPDate {
    private static var latest: (second: time_t, text: String) = (-1, "")

    /// The value of the `Date` field, made once a second.
    static var now: String {
        let second: time_t = time(nil)
        if second != latest.second { latest = (second, text(for: Date(timeIntervalSince1970: Double(second)))) }
        return latest.text
    }
}
