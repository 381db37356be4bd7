@_exported import Ferry
@_exported import FerryFoundationTransport
@_exported import FerryFoundationTypes
@_exported import Foundation

#if FERRY_ENGINE
    // FerryURLSessionCore re-exports FoundationNetworking. Importing that here too would keep Foundation's URLSession
    // from being shadowed.
    @_exported import FerryURLSessionCore
#elseif canImport(FoundationNetworking)
    @_exported import FoundationNetworking
#endif
