@_exported import FerryClient
@_exported import FerryCore
@_exported import FerryDownloads
@_exported import FerryStreaming
@_exported import FerryUploads

#if FERRY_ENGINE
    @_exported import FerryReachability
#endif
