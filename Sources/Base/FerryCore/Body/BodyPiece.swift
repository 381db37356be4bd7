import FerryPlatform

/// The next bytes of a body that is on its way into a file.
package enum BodyPiece: Sendable {
    case data(Data)
    case piped(any PipedBytes)

    package var count: Int {
        switch self {
        case .data(let data): data.count
        case .piped(let bytes): bytes.count
        }
    }
}

/// Bytes that the kernel holds, and can put in a file with one copy where reading and writing them takes two.
package protocol PipedBytes: AnyObject, Sendable {
    /// How many are left.
    var count: Int { get }

    /// Moves as many as the file takes, and returns how many. It blocks. A failure shows when the rest is written.
    func move(to file: OpenFile, at offset: Int64) -> Int

    /// Takes those that are left.
    func take() throws(FerryError) -> Data
}
