import Foundation

/// What a child process wrote, and how it ended.
package struct ProcessResult: Sendable, CustomStringConvertible {
    /// The exit code, or 128 plus the signal that ended the process, as a shell reports it.
    package let status: Int32
    package let outputData: Data
    package let errorData: Data

    package var output: String { String(decoding: outputData, as: UTF8.self) }
    package var errors: String { String(decoding: errorData, as: UTF8.self) }

    package var description: String {
        "status \(status), output: \(output.suffix(1000)), errors: \(errors.suffix(2000))"
    }

    /// Throws unless the status is 0.
    @discardableResult
    package func checked() throws -> ProcessResult {
        guard status == 0 else { throw FixtureError("a command failed with \(self)") }
        return self
    }
}
