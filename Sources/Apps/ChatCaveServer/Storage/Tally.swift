/// A row of `tallies`, which counts an author's chat messages in a block of a room's ids.
struct Tally: Hashable {
    /// The number of message ids in a block. It is part of the stored format.
    static let blockSize: Int = 256
    /// The author id of the row that counts all authors' messages.
    static let everyone: Int = 0

    let room: Int
    let author: Int
    let block: Int
}
