@_exported import FerryCore
@_exported import FerryReachability
