import Ferry
import FerryImages
import FerryTestSupport
import FerryTesting
import Foundation
import Testing

@testable import FerryTestFixtures

/// A list as an app writes it: a few cells on the main actor, each given row after row.
@MainActor @Suite struct ReusedCellTests {
    @MainActor private final class Cell {
        var shown: [(row: Int, red: UInt8)] = []
        var task: Task<Void, any Error>?
        private var row = 0
        private var ticket: FerryImageLoader.Ticket?

        func show(row: Int, at url: URL, from loader: FerryImageLoader) {
            self.ticket?.cancel()
            let ticket = loader.request(FerryImageResource(url: url, fitting: .init(width: 8, height: 8)))
            (self.row, self.ticket) = (row, ticket)
            task = Task {
                let image = try await ticket.value()
                self.shown.append((self.row, image.pixels[0]))
            }
        }
    }

    @Test func aCellOnlyEverShowsItsPresentRow() async throws {
        let server = try await FerryFaultyServer()
        for row in 0..<200 {
            let file = try await FerryImage(width: 16, height: 16) { _, _ in [UInt8(row), 0, 0, 255] }.pngData()
            server.on("/\(row)", .delay(.milliseconds(row % 5 * 4)) + .reply(body: .data(file)))
        }
        let loader = FerryImageLoader(session: FerrySession())
        let cells = (0..<12).map { _ in Cell() }
        for row in Array(0..<200) + Array((0..<188).reversed()) {
            let cell = cells[row % 12]
            cell.show(row: row, at: server.url("/\(row)"), from: loader)
            if row % 25 == 0 { try await cell.task?.value } else { await Task.yield() }
        }
        for cell in cells { try await cell.task?.value }
        let lastRows = cells.map { $0.shown.last?.row ?? -1 }
        let strays = cells.flatMap { $0.shown }.filter { $0.row != Int($0.red) }
        #expect(lastRows == Array(0..<12))
        #expect(strays.isEmpty)
    }
}
