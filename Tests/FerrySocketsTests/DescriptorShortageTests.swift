import FerryCore
import FerrySockets
import FerryTestSupport
import Foundation
import Testing

/// Libraries that open files of their own take a lack of descriptors for a missing name or issuer.
@Suite struct DescriptorShortageTests {
    @Test func theFirstLookUpNamesTheShortage() async {
        await #expect(processExitsWith: .success) {
            let error = try await failureWithoutDescriptors {
                try await SystemResolver().addresses(for: "shortage.test")
            }
            #expect(error?.code == .systemLimitReached)
        }
    }

    @Test func theSystemsRootsAreNotRememberedAsEmpty() async {
        await #expect(processExitsWith: .success) {
            unsetenv("SSL_CERT_FILE")
            unsetenv("SSL_CERT_DIR")
            let client = client(trusting: .system)
            try EventLoop.shared.start()
            #expect(try await failureWithoutDescriptors { try await client.prepare() }?.code == .systemLimitReached)
            try await client.prepare()
        }
    }

    @Test func aClientCertificateIsNotCalledInvalid() async {
        await #expect(processExitsWith: .success) {
            var configuration = FerryTLSConfiguration()
            configuration.verifiesServer = false
            configuration.clientCertificate = .file(URL(filePath: #filePath))
            let client = TLSClient(configuration: configuration)
            try EventLoop.shared.start()
            #expect(try await failureWithoutDescriptors { try await client.prepare() }?.code == .systemLimitReached)
        }
    }

    @Test(arguments: [false, true]) func aRootThatCannotBeReadIsNoVerdict(hasHandler: Bool) async throws {
        let nginx = try await Nginx()
        let (port, folder) = (nginx.port(.tls), nginx.pki.caDirectory.path)
        await #expect(processExitsWith: .success) {
            [port = port as Int, folder = folder as String, hasHandler = hasHandler as Bool] in
            try await shakeHandsWithoutDescriptors(port: port, roots: folder, hasHandler: hasHandler)
        }
        try await nginx.stop()
    }
}

@LoopActor private func shakeHandsWithoutDescriptors(port: Int, roots: String, hasHandler: Bool) async throws {
    var configuration = FerryTLSConfiguration()
    configuration.roots = .directory(URL(filePath: roots))
    if hasHandler { configuration.trustHandler = { _ in .performDefaultHandling } }
    let client = TLSClient(configuration: configuration)
    try EventLoop.shared.start()
    try await client.prepare()
    let plain = try await SocketStream.connect(toFirstOf: [.loopback(port: UInt16(port))])
    let error = try await failureWithoutDescriptors {
        try await client.secure(plain, host: "localhost", port: port, protocols: [])
    }
    #expect(error?.code == .systemLimitReached)
    try await client.visit(port: port)
}

private func failureWithoutDescriptors(of body: () async throws -> some Any) async throws -> FerryError? {
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    var usual = rlimit()
    getrlimit(resource, &usual)
    var none = rlimit(rlim_cur: 0, rlim_max: usual.rlim_max)
    setrlimit(resource, &none)
    defer { setrlimit(resource, &usual) }
    return try await failure(of: body)
}
