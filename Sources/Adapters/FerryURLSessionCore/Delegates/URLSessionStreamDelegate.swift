import Foundation

/// Declared only so that existing conformances compile. There are no stream tasks on Linux.
public protocol URLSessionStreamDelegate: URLSessionTaskDelegate {}
