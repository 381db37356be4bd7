// For: docs/byte-streams.md docs/json.md docs/property-lists.md docs/xml.md docs/xquery.md
// For: Sources/Base/FerryBytes/* Sources/Formats/FerryJSON/* Sources/Formats/FerryPropertyList/* Sources/Formats/FerryXML/*

import Ferry
import FerryJSON
import FerrySockets
import FerryXML
import Foundation

let body: FerryBody
let feedURL: URL
let response: FerryResponse<FerryBody>
let socket: FerrySocketStream
let source: FerryBody

let name: Data
let payload: Data
let reply: Data
var samples: [Float]

let decoder: FerryJSONDecoder
let rows: AsyncStream<Book>
let shelf: Shelf
var skipped: Int

var audio: String?
var feed: FerryXMLTree
let item: FerryXMLTree.Node
var titles: [String]
let tree: FerryXMLTree

struct Book: Codable {
    let title: String
}

struct Order: Decodable {}
struct Settings: Codable {}
struct Story: Decodable {}

final class Shelf {
    func add(_ book: Book) {}
}

func handle(_ message: some Sendable) {}
func retryLater() {}
