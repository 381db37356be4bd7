import Ferry
import FerryImages
import FerryTestSupport
import Foundation
import Testing

@testable import FerryTestFixtures

@Suite struct BadImageTests {
    private static let files: [(String, FerryError.Code, String)] = [
        ("hole.jpg", .damagedImage, "Corrupt JPEG data"), ("early-end.jpg", .damagedImage, "premature end"),
        ("doubled.jpg", .damagedImage, "extraneous bytes"), ("missing-colours.jpg", .damagedImage, "is missing"),
        ("few-rows.png", .damagedImage, "Not enough image data"), ("bad-checksum.png", .damagedImage, "IDAT"),
        ("bad-trns.png", .damagedImage, "CRC"), ("surplus.png", .damagedImage, "far more data"),
        ("many-scans.jpg", .imageTooLarge, "100 scans"), ("huge.jpg", .imageTooLarge, "60000×60000"),
        ("huge.png", .imageTooLarge, "200000000 pixels"), ("wide.png", .imageTooLarge, "1000000 a side"),
        ("huge.webp", .imageTooLarge, "16383×16383"), ("twelve-bit.jpg", .unsupportedImage, "precision 12"),
        ("photo.heic", .unsupportedImage, "HEIC"), ("arithmetic.jpg", .unsupportedImage, "arithmetic coding"),
        ("hollow.jpg", .damagedImage, "too little data"), ("hollow.png", .damagedImage, "too little data"),
        ("long-interval.jpg", .damagedImage, "20 extraneous bytes"), ("short-interval.jpg", .damagedImage, "too short"),
        ("lost-restart.jpg", .damagedImage, "instead of RST3"), ("zero-filled.jpg", .damagedImage, "cut short"),
        ("lost-scans.jpg", .damagedImage, "cut short"), ("bad-pixel-crc.png", .damagedImage, "IDAT: CRC"),
        ("few-rows.gif", .damagedImage, "EOF"), ("empty.gif", .damagedImage, "no picture"),
        ("wide-codes.gif", .damagedImage, "LZW code size"), ("huge.gif", .imageTooLarge, "65535×65535"),
        ("huge.avif", .imageTooLarge, "16000×16000"),
        ("vast.avif", .imageTooLarge, "60000x60000"), ("many-tiles.avif", .imageTooLarge, "2048 tiles"),
    ]

    @Test(arguments: files) func theFaultIsNamed(name: String, code: FerryError.Code, words: String) async throws {
        let file = try await Samples.file(name)
        for box in [nil, FerryImage.Size.square(20)] {
            let error = try #require(await failure { try await FerryImage(decoding: file, fitting: box) })
            #expect(error.code == code && error.message.contains(words), "\(error)")
        }
    }

    @Test(arguments: [
        ("", "empty"), ("\u{FEFF}\r\n <!DOCTYPE HTML><p>Sign in", "an HTML page"), ("<h1>502</h1>", "HTML or XML"),
        ("<?xml version=\"1.0\"?><svg/>", "an SVG"), ("{ \"error\": 1 }", "JSON"), ("Not found", "not a JPEG"),
    ])
    func textInAnImagesPlaceIsNamed(text: String, words: String) async {
        let error = await failure { try await FerryImage(decoding: Data(text.utf8)) }
        #expect(error?.code == .unsupportedImage && error?.message.hasPrefix("The data is \(words)") == true)
    }

    @Test func thePixelLimitIsExactAndHoldsForThumbnails() async throws {
        let file = try await Samples.file("turn-1.jpg")
        #expect(try await FerryImage(decoding: file, maximumPixels: 333 * 201).size.width == 333)
        let error = await failure { try await FerryImage(decoding: file, fitting: .square(9), maximumPixels: 66_932) }
        #expect(error?.code == .imageTooLarge)
    }

    @Test(arguments: [".jpg", "-progressive.jpg", ".webp", ".avif", "-lossless.webp"])
    func zerosInPlaceOfPixelsAreDamage(ending: String) async throws {
        let file = try await Samples.file("half-zeros" + ending)
        #expect(await failure { try await FerryImage(decoding: file) }?.code == .damagedImage)
    }

    @Test(arguments: ["blank.jpg", "blank.png", "blank.webp"]) func theBestCompressionIsNotTakenForDamage(name: String)
        async throws
    {
        let image = try await FerryImage(decoding: Samples.file(name), fitting: .square(20))
        #expect(image.size == .square(20) && image[19, 19] == [0, 0, 0, 255])
    }

    private static let victims = [
        "turn-6.jpg", "progressive.jpg", "palette-trns.png", "late-exif.png", "turn-6.webp", "lossy-alpha.webp",
        "animated.webp", "restarts.jpg", "interlaced.gif", "transparent.gif", "tiny.avif", "alpha.avif",
    ]

    @Test(arguments: victims) func aFileCutAnywhereIsDamagedUnlessAllItsPixelsCame(name: String) async throws {
        let file = try await Samples.file(name)
        let whole = try await FerryImage(decoding: file)
        let lengths = Array(12..<700) + stride(from: 700, to: file.count, by: 2999) + (file.count - 50..<file.count)
        for length in lengths where length < file.count {
            do {
                let image = try await FerryImage(decoding: file.prefix(length))
                // Nothing in a PNG says that EXIF data is still to come.
                let isWhole = image == whole || (name == "late-exif.png" && length >= file.count - 50)
                #expect(isWhole, "cut at \(length)")
            } catch let error as FerryError {
                #expect(error.code == .damagedImage, "cut at \(length): \(error)")
            }
        }
    }

    @Test(arguments: victims) func changedBytesGiveAPictureOrAnImageError(name: String) async throws {
        let original = try await Samples.file(name)
        var random = SeededGenerator(seed: 11)
        for round in 0..<150 {
            var file = original
            for _ in 0..<3 {
                file[Int.random(in: 0..<(round % 2 == 0 ? 200 : file.count), using: &random)] ^= .random(
                    in: 1...255, using: &random)
            }
            do {
                let image = try await FerryImage(decoding: file, fitting: .square(20), maximumPixels: 2_000_000)
                #expect(max(image.size.width, image.size.height) <= 20)
            } catch let error as FerryError {
                #expect([.damagedImage, .unsupportedImage, .imageTooLarge].contains(error.code))
            }
        }
    }

    @Test func aHeaderThatLiesCostsNoMemory() async {
        await #expect(processExitsWith: .success) {
            func peakKiB() throws -> Int {
                let status = try String(contentsOfFile: "/proc/self/status", encoding: .utf8)
                let line = try #require(status.split(separator: "\n").first { $0.hasPrefix("VmHWM") })
                return try #require(Int(line.filter(\.isNumber)))
            }
            var file = try await FerryImage(width: 17, height: 19) { _, _ in [1, 2, 3, 255] }.jpegData()
            let size = try #require(file.firstRange(of: [0, 19, 0, 17]))
            let before = try peakKiB()
            // 14,080 a side is within the limit, and would take 756 MiB.
            for (high, code) in [(UInt8(55), FerryError.Code.damagedImage), (250, .imageTooLarge)] {
                file.replaceSubrange(size, with: [high, 0, high, 0])
                #expect(await failure { try await FerryImage(decoding: file) }?.code == code)
            }
            #expect(try peakKiB() - before < 32 << 10)
        }
    }
}
