// The portable modules import this in place of Foundation and the C library, whose modules differ by platform.
#if canImport(Darwin)
    @_exported import Darwin
    @_exported import Foundation
#else
    // Without the rest of Foundation, whose ICU data would add 40 MB to a program.
    @_exported import FoundationEssentials
    @_exported import Glibc
#endif
