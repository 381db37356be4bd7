// Scrolls through a long list of photographs on a slow server, and writes what was on the screen at each stop.
//
//     swift run ContactSheet sheet.png

import Ferry
import FerryImages
import FerryTesting
import Foundation

@main
enum Main {
    private static let rowCount: Int = 10_000
    private static let visibleCount: Int = 12
    private static let stops: [Int] = [0, 12, 700, 4_200, 9_988, 6]
    private static let box = FerryImage.Size(width: 96, height: 96)

    static func main() async {
        guard CommandLine.arguments.count == 2, !CommandLine.arguments[1].hasPrefix("-") else {
            note("Usage: ContactSheet OUTPUT.png")
            exit(2)
        }
        do {
            try await scroll().pngData().write(to: URL(filePath: CommandLine.arguments[1]), options: .atomic)
        } catch {
            note("\(error)")
            exit(1)
        }
    }

    @MainActor
    private static func scroll() async throws -> FerryImage {
        let server: FerryFaultyServer = try await Gallery.serve()
        let rows: [FerryImageResource] = (0..<rowCount).map {
            FerryImageResource(url: server.url("/\($0)"), fitting: box)
        }
        var configuration = FerrySession.Configuration()
        configuration.proxies = .direct
        let loader = FerryImageLoader(session: FerrySession(configuration: configuration))
        let viewport = FerryViewport<FerryImageResource>(loader: loader)
        var sheet = Sheet(columns: visibleCount, lines: stops.count, cell: box)

        var top: Int = 0
        for (line, stop) in stops.enumerated() {
            // A fling: each frame covers half of what is left, so most rows leave the screen before they have loaded.
            repeat {
                top = stop - (stop - top) / 2
                let below: ArraySlice<FerryImageResource> = rows[top...].dropFirst(visibleCount)
                viewport.show(visible: rows[top...].prefix(visibleCount), prefetching: below.prefix(visibleCount))
                try await Task.sleep(for: .milliseconds(16))
            } while top != stop

            for column in 0..<visibleCount {
                do {
                    guard let image = try await viewport[rows[top + column]]?.value() else { continue }
                    sheet.draw(image, column: column, line: line)
                } catch let error as FerryError {
                    print("Row \(top + column): \(error.message)")
                }
            }
            print(
                "Stopped at row \(top): \(server.requests.count) requests so far, \(loader.cachedBytes >> 10) KiB held")
        }
        return try sheet.image()
    }

    private static func note(_ message: String) { FileHandle.standardError.write(Data("\(message)\n".utf8)) }
}
