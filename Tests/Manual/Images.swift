// For: docs/images.md Sources/Services/FerryImages/* Sources/Services/FerryResources/*

import FerryImages

let cell: Cell
let loader: FerryImageLoader
let placeholder: FerryImage
let rows: [FerryImageResource]
let viewport: FerryViewport<FerryImageResource>

protocol Cell: AnyObject {
    var image: FerryImage { get set }
    var ticket: FerryImageLoader.Ticket { get set }
}

struct User: Decodable {
    let biography: String
}
