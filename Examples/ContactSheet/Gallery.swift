import Ferry
import FerryImages
import FerryTesting
import Foundation

/// A slow loopback server of painted landscapes. Row 15 fails twice before it loads, and row 705 is a web page.
enum Gallery {
    private static let pictureCount: Int = 13

    static func serve() async throws -> FerryFaultyServer {
        var files: [Data] = []
        for number in 0..<pictureCount {
            let picture: FerryImage = try paint(number)
            files.append(number.isMultiple(of: 4) ? try await picture.pngData() : try await picture.jpegData())
        }
        let replies: [FerryFaultyServer.Script] = files.map { file in
            .delay(.milliseconds(80)) + .reply(headers: ["Cache-Control": "max-age=600"], body: .data(file))
        }
        let server = try await FerryFaultyServer()
        server.on("*") { replies[(Int($0.path.dropFirst()) ?? 0) % pictureCount] }
        server.on("/15", .reply(status: 503), replies[2].cut(after: 500), replies[2])
        server.on("/705", .reply("<!DOCTYPE html><title>Sign in to the Wi-Fi</title>"))
        return server
    }

    /// A sun over hills, under a sky whose colour goes with the number.
    private static func paint(_ number: Int) throws -> FerryImage {
        let (width, height): (Int, Int) = number % 3 == 1 ? (180, 240) : (240, 180)
        let turn: Double = Double(number) / Double(pictureCount)
        let sky: [Double] = [0, 2, 4].map { 150 + 90 * cos(turn * 2 * .pi + $0) }
        let sun: (x: Double, y: Double) = (Double(width) * (0.2 + 0.6 * turn), Double(height) * 0.3)
        var pixels: [UInt8] = []
        for y in (0..<height).map(Double.init) {
            let haze: Double = y / Double(height)
            let air: [UInt8] = sky.map { UInt8($0 + (255 - $0) * haze) } + [255]
            let land: [UInt8] = sky.map { UInt8($0 * (1 - 0.8 * haze)) } + [255]
            for x in 0..<width {
                let ridge: Double = 0.7 + 0.08 * sin(Double(x) / 30 + Double(number))
                pixels += haze > ridge ? land : hypot(Double(x) - sun.x, y - sun.y) < 22 ? [255, 244, 200, 255] : air
            }
        }
        return try FerryImage(size: FerryImage.Size(width: width, height: height), pixels: Data(pixels))
    }
}
