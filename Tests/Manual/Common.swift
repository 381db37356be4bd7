// The names that code in the docs takes as given. scripts/check-docs compiles each block with this file, and with the
// one beside it whose `For:` line matches the path of the block's page or source file.
//
// A variable has a type and no value. It becomes a local of each block that names it, and a topic's wins over one here.
// A block with no import lines gets those of its context files. Declare only what a user would write: nothing here may
// extend or imitate Ferry's API.

import Ferry
import Foundation

let url: URL
let file: URL
let folder: URL
let data: Data
let password: String
let session: FerrySession
var configuration: FerrySession.Configuration
var request: FerryRequest
let response: FerryResponse<Data>

struct Note: Codable {}
