import FerryPush
import FoundationEssentials
import Glibc

/// Sends COUNT pushes to tokens that repeat after DISTINCT, and prints how many were accepted and in what time.
@main
enum PushBench {
    static func main() async throws {
        let words: [String] = CommandLine.arguments
        guard words.count == 6, let endpoint = URL(string: words[1]), let count = Int(words[4]), count >= 0,
            let distinct = Int(words[5]), distinct > 0
        else {
            print("usage: FerryPushBench URL ROOTS KEY COUNT DISTINCT")
            exit(2)
        }
        var configuration = FerryPushProvider.Configuration()
        (configuration.session.tls.roots, configuration.session.proxies) = (.file(URL(filePath: words[2])), .direct)
        let start: ContinuousClock.Instant = .now
        let key = try await FerryPushKey(
            contentsOf: URL(filePath: words[3]), keyID: "ABC123DEFG", teamID: "DEF123GHIJ")
        let provider = try FerryPushProvider(
            bundleID: "com.example.app", credential: .key(key), environment: FerryPushEnvironment(endpoint: endpoint),
            configuration: configuration)
        let summary: FerryPushSummary = try await provider.send(
            FerryNotification(FerryAlertPayload(alert: FerryAlert(title: "Tides", body: "High water is at 6:40"))),
            to: Tokens(numbers: 0..<count, distinct: distinct))
        print(#"{"accepted": \#(summary.accepted), "seconds": \#((.now - start) / .seconds(1))}"#)
    }
}

/// Numbers in hexadecimal, padded to the 64 digits of a usual token.
struct Tokens: AsyncSequence, AsyncIteratorProtocol, Sendable {
    var numbers: Range<Int>
    let distinct: Int

    func makeAsyncIterator() -> Self { self }

    mutating func next() async throws -> FerryDeviceToken? {
        guard let number = numbers.popFirst() else { return nil }
        let digits = String(number % distinct, radix: 16)
        return try FerryDeviceToken(String(repeating: "0", count: 64 - digits.utf8.count) + digits)
    }
}
