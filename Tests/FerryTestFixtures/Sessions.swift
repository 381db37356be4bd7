import Ferry
import Foundation
import Testing

func url(_ text: String) throws -> URL { try #require(URL(string: text)) }

func makeSession(
    _ transport: (any FerryTransport)? = nil, _ change: (inout FerrySession.Configuration) -> Void = { _ in }
) -> FerrySession {
    var configuration = FerrySession.Configuration()
    configuration.transport = transport
    change(&configuration)
    return FerrySession(configuration: configuration)
}

#if FERRY_ENGINE
    let hasEngine = true
#else
    let hasEngine = false
#endif
