@_exported import FerrySockets
