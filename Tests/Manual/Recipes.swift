// For: docs/recipes.md

import Ferry
import Foundation

let apiKey: String
let eventID: String
let presignedGet: URL
let presignedPut: URL

func signatureFields(for request: FerryRequest) -> FerryHeaders { [:] }
