// For: docs/porting.md Sources/Adapters/FerryURLSession/* Sources/Transports/FerryFoundationTransport/*

import FerryURLSession

let request: URLRequest
