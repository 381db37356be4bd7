@_exported import FerryClient
@_exported import FerryCore
@_exported import FerryDownloads
@_exported import FerryStreaming

#if FERRY_ENGINE
    @_exported import FerryReachability
#endif
