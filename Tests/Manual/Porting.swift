// For: docs/porting.md Sources/FerryURLSession/*

import FerryURLSession

let request: URLRequest
