// Every module above this one scans bytes with FerryBytes' extensions.
@_exported import FerryBytes
