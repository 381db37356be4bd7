// For: docs/bonjour.md docs/sockets.md Sources/Services/FerryDiscovery/* Sources/Transports/FerrySockets/*

import FerryDiscovery
import Foundation

let chain: Data
let chat: FerryServiceType
let key: Data
var rows: [FerryService.ID: FerryService]

func redraw() {}
func serve(_ stream: FerrySocketStream) async {}
