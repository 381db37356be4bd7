// For: docs/transfers.md Sources/Services/FerryTransfers/*

import FerryTransfers

let library: Library
let queue: FerryTransferQueue

final class Library {
    func note(_ transfer: FerryTransfer) {}
}
