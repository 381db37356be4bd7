// For: docs/transfers.md Sources/FerryTransfers/*

import FerryTransfers

let library: Library
let queue: FerryTransferQueue

final class Library {
    func note(_ transfer: FerryTransfer) {}
}
