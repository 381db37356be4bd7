@_exported import Ferry
@_exported import FerryTestDoubles

#if os(Linux)
    @_exported import FerryTestServers
#endif
