@_exported import Ferry
@_exported import FerryFoundationTransport
// So that `import FerryURLSession` takes the place of `import FoundationNetworking`.
@_exported import Foundation

#if canImport(FoundationNetworking)
    @_exported import FoundationNetworking
#endif
