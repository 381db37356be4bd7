// The decoder's methods name `FerryByteChunk`, and its conformances must be visible wherever they are called.
@_exported import FerryBytes
