@_exported import Ferry
// So that `import FerryURLSession` takes the place of `import FoundationNetworking`.
@_exported import Foundation
@_exported import FoundationNetworking
