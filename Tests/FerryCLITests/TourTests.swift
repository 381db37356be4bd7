import FerryTestSupport
import Foundation
import Testing

struct TourTests {
    @Test func everyStepGoesAsDescribed() async throws {
        let tour = try await ChildProcess.run(TestProcess.builtProduct("ferry-tour").path)
        #expect(tour.status == 0 && tour.output.contains("steps went as described"), "\(tour.output)\(tour.errors)")
    }

    @Test func aStepThatCannotRunFailsTheTour() async throws {
        let file = try TemporaryDirectory()
        let tour = try await ChildProcess.run(
            TestProcess.builtProduct("ferry-tour").path, environment: ["TMPDIR": file.write("a", "").path])
        #expect(tour.status == 1 && tour.output.contains("FAILED"), "\(tour)")
    }
}
