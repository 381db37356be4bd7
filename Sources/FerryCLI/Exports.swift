@_exported import FerryCommandLine
