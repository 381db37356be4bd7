import Ferry
import FerryImages
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct DecodingTests {
    @Test(arguments: Samples.kinds + Samples.turned) func aWholePictureIsExactlyPillows(name: String) async throws {
        let (ours, theirs) = (try await FerryImage(decoding: Samples.file(name)), try await Samples.pillows(name))
        let isSame = ours == theirs
        #expect(isSame, "\(ours.size) and \(theirs.size) differ by \(ours.difference(from: theirs))")
    }

    @Test(arguments: Samples.kinds + Samples.turned) func thumbnailsAgreeWithPillows(name: String) async throws {
        // libwebp shrinks a lossy file's colour apart from its brightness, and Pillow does not use its scaler.
        let (mean, largest) = name.hasSuffix(".webp") && !name.hasPrefix("lossless") ? (1.5, 40) : (0.6, 32)
        for side in [48, 150, 300] {
            let ours = try await FerryImage(decoding: Samples.file(name), fitting: .square(side))
            let theirs = try await Samples.pillows(name, side: side)
            try #require(ours.size == theirs.size)
            let difference = ours.difference(from: theirs)
            #expect(difference.mean <= mean && difference.largest <= largest, "\(difference) at \(side)")
        }
    }

    @Test(arguments: [
        ("turn-1.jpg", 100, 1000, "100×60"), ("turn-6.jpg", 100, 1000, "100×166"), ("turn-8.png", 1000, 100, "60×100"),
        ("turn-1.png", Int.max, Int.max, "333×201"), ("turn-1.webp", 1, 1, "1×1"), ("turn-5.jpg", 1, Int.max, "1×2"),
    ])
    func theUprightPictureFitsTheBox(name: String, width: Int, height: Int, size: String) async throws {
        let image = try await FerryImage(decoding: Samples.file(name), fitting: .init(width: width, height: height))
        #expect(image.size.description == size)
    }

    @Test func theColourOfTransparentPixelsDoesNotBleed() async throws {
        let stripes = try FerryImage(width: 64, height: 64) { x, _ in x % 2 == 0 ? [200, 0, 0, 255] : [0, 255, 0, 0] }
        let thumbnail = try await FerryImage(decoding: stripes.pngData(), fitting: .square(8))
        #expect(thumbnail[4, 4].prefix(3) == [200, 0, 0] && (127...128).contains(thumbnail[4, 4][3]))
    }

    @Test func aFlatColourStaysFlatAtEverySize() async throws {
        var random = SeededGenerator(seed: 7)
        for _ in 0..<150 {
            let (width, height) = (Int.random(in: 1...90, using: &random), Int.random(in: 1...90, using: &random))
            let flat = try FerryImage(width: width, height: height) { _, _ in [90, 90, 90, 255] }
            let file = Bool.random(using: &random) ? try await flat.pngData() : try await flat.jpegData(quality: 100)
            let side = Int.random(in: 1...max(width, height), using: &random)
            let thumbnail = try await FerryImage(decoding: file, fitting: .square(side))
            #expect(max(thumbnail.size.width, thumbnail.size.height) == side)
            #expect(thumbnail.pixels == flat.pixels.prefix(thumbnail.pixels.count), "\(flat.size) at \(side)")
        }
    }

    @Test(arguments: [("rgb.png", "PNG RGB"), ("rgba.png", "PNG RGBA")])
    func pillowReadsOurPNGWithoutLoss(name: String, mode: String) async throws {
        let image = try await Samples.pillows(name, side: 150)
        let read = try await Samples.readWithPillow(image.pngData())
        #expect(read.image == image && read.mode == mode)
    }

    @Test func pillowReadsOurJPEGLaidOverWhite() async throws {
        let image = try FerryImage(width: 64, height: 32) { x, _ in x < 32 ? [0, 0, 0, 0] : [200, 40, 0, 128] }
        let read = try await Samples.readWithPillow(image.jpegData(quality: 95))
        #expect(read.mode == "JPEG RGB" && read.image.size == image.size && read.image[4, 4] == [255, 255, 255, 255])
        #expect(zip(read.image[60, 4], [227, 147, 127]).allSatisfy { abs(Int($0) - $1) <= 2 })
        let photo = try await Samples.pillows("rgb.png", side: 150)
        #expect(try await photo.jpegData(quality: 20).count * 2 < photo.jpegData(quality: 95).count)
    }

    @Test func badArgumentsAreErrors() async throws {
        let wide = try FerryImage(size: .init(width: 65_501, height: 1), pixels: Data(count: 65_501 * 4))
        #expect(await failure { try await wide.jpegData() }?.code == .imageTooLarge)
        #expect(await failure { try await wide.jpegData(quality: .max) }?.code == .invalidConfiguration)
        let file = try await wide.pngData()
        #expect(
            await failure { try await FerryImage(decoding: file, fitting: .square(0)) }?.code == .invalidConfiguration)
        for side in [-1, 0, 2, Int.max] {
            let error = await failure { try FerryImage(size: .square(side), pixels: Data(count: 4)) }
            #expect(error?.code == .invalidConfiguration)
        }
    }

    @Test func decodingStopsWhenItsTaskIsCancelled() async throws {
        let request = FerryRequest(url: URL(filePath: "/a"))
        let response = FerryResponse(status: 200, body: try await Samples.file("rgb.png"), request: request)
        let task = Task {
            withUnsafeCurrentTask { $0?.cancel() }
            return try FerryImageResource(url: request.url).decode(response)
        }
        await #expect(throws: CancellationError.self) { try await task.value }
    }
}
