// A dictionary's members and the JSON conversions are made of FerryJSON's types.
@_exported import FerryJSON
