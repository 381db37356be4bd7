// swift-tools-version: 6.3
import PackageDescription

/// With FERRY_WITHOUT_ENGINE set, Linux is built as Apple's platforms are, so that CI can run that configuration.
let hasEngine: Bool = Context.environment["FERRY_WITHOUT_ENGINE"] == nil
/// Where Ferry's own engine and the C libraries beside it are used. Elsewhere, sessions run over URLSession.
let engine: [Platform] = hasEngine ? [.linux] : [.custom("none")]
/// With FERRY_GET_ONLY set, the command is `ferry get` alone, so that scripts/run has half as much to build for that.
let isGetOnly: Bool = Context.environment["FERRY_GET_ONLY"] != nil
let apple: [Platform] = [.macOS, .iOS]
let withoutEngine: [Platform] = hasEngine ? apple : apple + [.linux]

let settings: [SwiftSetting] = [
    // Lets a closure given to `stream` run on its caller's actor, and saves a hop in every layer of a request.
    .enableUpcomingFeature("NonisolatedNonsendingByDefault"),
    .enableUpcomingFeature("ExistentialAny"),
    .enableUpcomingFeature("MemberImportVisibility"),
    .define("FERRY_ENGINE", .when(platforms: engine)),
    .define("FERRY_AVIF", .when(platforms: engine, traits: ["AVIF"])),
    .define("FERRY_BROTLI", .when(platforms: engine, traits: ["Brotli"])),
    .define("FERRY_GIF", .when(platforms: engine, traits: ["GIF"])),
    .define("FERRY_HTTP3", .when(platforms: engine, traits: ["HTTP3"])),
    .define("FERRY_IDN", .when(platforms: engine, traits: ["IDN"])),
    .define("FERRY_LCMS", .when(platforms: engine, traits: ["ColorManagement"])),
    .define("FERRY_PSL", .when(platforms: engine, traits: ["PublicSuffixList"])),
    .define("FERRY_ZSTD", .when(platforms: engine, traits: ["Zstd"])),
]

/// A dependency that only the engine's platforms have.
func withEngine(_ name: String, trait: String? = nil) -> Target.Dependency {
    .target(name: name, condition: trait.map { .when(platforms: engine, traits: [$0]) } ?? .when(platforms: engine))
}

func onLinux(_ name: String) -> Target.Dependency { .target(name: name, condition: .when(platforms: [.linux])) }

/// - Parameter path: The layer's folder and the module's name.
func module(_ path: String, _ dependencies: [Target.Dependency] = [], linking: [LinkerSetting] = []) -> Target {
    .target(
        name: name(in: path), dependencies: dependencies, path: "Sources/\(path)", swiftSettings: settings,
        linkerSettings: linking)
}

func command(_ path: String, _ dependencies: [Target.Dependency]) -> Target {
    .executableTarget(
        name: name(in: path), dependencies: dependencies, path: "Sources/\(path)", swiftSettings: settings)
}

/// A program that sees only the public API, as a user's does.
func client(_ path: String, _ dependencies: [Target.Dependency]) -> Target {
    .executableTarget(
        name: name(in: path), dependencies: dependencies, path: path, packageAccess: false, swiftSettings: settings)
}

/// An adapter to another package. It sees only the public API, since CI cannot build what is behind its trait.
func adapter(_ name: String, _ dependencies: [Target.Dependency]) -> Target {
    .target(
        name: name, dependencies: ["Ferry"] + dependencies, path: "Sources/Adapters/\(name)", packageAccess: false,
        swiftSettings: settings)
}

/// A product of another package. SwiftPM fetches the package only if some use of it has its trait on.
func external(_ product: String, in package: String, trait: String) -> Target.Dependency {
    .product(name: product, package: package, condition: .when(traits: [trait]))
}

/// The tests of a module.
func tests(_ module: String, _ dependencies: [Target.Dependency] = [], excluding: [String] = []) -> Target {
    .testTarget(
        name: module + "Tests", dependencies: [.target(name: module), "FerryTestFixtures"] + dependencies,
        exclude: excluding, swiftSettings: settings)
}

/// The tests of a module that runs on either transport. Those in its Engine folder need the engine, and `programs`.
func sessionTests(_ module: String, programs: [Target.Dependency] = []) -> Target {
    hasEngine ? tests(module, programs) : tests(module, excluding: ["Engine"])
}

func library(_ name: String, pkgConfig: String? = nil, apt: String...) -> Target {
    .systemLibrary(
        name: name, path: "Sources/System/\(name)", pkgConfig: pkgConfig, providers: apt.isEmpty ? nil : [.apt(apt)])
}

func name(in path: String) -> String { String(path.split(separator: "/").last ?? "") }

let ferryCommand: Target = command(
    "Apps/FerryCLI",
    [
        "Ferry", "FerryCommandLine", "FerryDiscovery", "FerryFTP", "FerryJSON", "FerryPropertyList", "FerryPush",
        "FerrySockets", "FerryTransfers", "FerryXML",
    ])

let getCommand: Target = .executableTarget(
    name: "FerryCLI", dependencies: ["Ferry", "FerryCommandLine", "FerryDiscovery", "FerryFTP", "FerrySockets"],
    path: "Sources/Apps/FerryCLI",
    exclude: ["Bonjour", "Data", "Download", "Net", "Push", "Transfers", "Upload", "XML"],
    swiftSettings: settings + [.define("FERRY_GET_ONLY")])

let libraries: [String] = [
    "ChatCaveKit", "Ferry", "FerryBackgroundURLSession", "FerryBytes", "FerryCore", "FerryDiscovery", "FerryFTP",
    "FerryImages", "FerryJSON",
    "FerryPropertyList", "FerryPush", "FerryPushPayloads", "FerryPushSQLite", "FerryReachability", "FerryResources",
    "FerrySockets", "FerryTesting", "FerryTransfers", "FerryURLSession", "FerryXML",
]

let adapters: [String] = ["FerryHTTPTypes", "FerryLogging", "FerryOpenAPI", "FerrySwiftMetrics", "FerryTracing"]

let package = Package(
    name: "Ferry",
    platforms: [.macOS(.v15), .iOS(.v18)],
    products: (libraries + adapters).map { .library(name: $0, targets: [$0]) } + [
        .executable(name: "chatcave", targets: ["ChatCaveCLI"]),
        .executable(name: isGetOnly ? "ferry-get" : "ferry", targets: ["FerryCLI"]),
        .executable(name: "ferry-tour", targets: ["FerryTour"]),
    ],
    traits: [
        .trait(name: "Brotli", description: "Decodes brotli responses, with libbrotli"),
        .trait(name: "IDN", description: "Loads URLs with international host names, with libidn2"),
        .trait(name: "PublicSuffixList", description: "Shares cookies among a site's hosts, with libpsl"),
        .trait(name: "Zstd", description: "Decodes zstd responses, with libzstd"),
        .trait(name: "AVIF", description: "Lets FerryImages decode AVIF, with libavif"),
        .trait(name: "ColorManagement", description: "Lets FerryImages convert colours to sRGB, with Little CMS"),
        .trait(name: "GIF", description: "Lets FerryImages decode GIF, with giflib"),
        .trait(name: "HTTP3", description: "Speaks HTTP/3, with ngtcp2, nghttp3 and OpenSSL 3.5"),
        .trait(name: "HTTPTypes", description: "Builds FerryHTTPTypes, with swift-http-types"),
        .trait(name: "Logging", description: "Builds FerryLogging, with swift-log"),
        .trait(name: "Metrics", description: "Builds FerrySwiftMetrics, with swift-metrics"),
        .trait(
            name: "OpenAPI", description: "Builds FerryOpenAPI, with swift-openapi-runtime",
            enabledTraits: ["HTTPTypes"]),
        .trait(name: "Tracing", description: "Builds FerryTracing, with swift-distributed-tracing"),
        .default(enabledTraits: ["AVIF", "Brotli", "ColorManagement", "GIF", "IDN", "PublicSuffixList", "Zstd"]),
    ],
    dependencies: [
        .package(url: "https://github.com/apple/swift-distributed-tracing.git", from: "1.4.1"),
        .package(url: "https://github.com/apple/swift-http-types.git", from: "1.6.0"),
        .package(url: "https://github.com/apple/swift-log.git", from: "1.14.0"),
        .package(url: "https://github.com/apple/swift-metrics.git", from: "2.10.1"),
        .package(url: "https://github.com/apple/swift-openapi-runtime.git", from: "1.11.0"),
    ]
)

package.targets += [
    module("Base/FerryPlatform"),
    module("Base/FerryBytes", ["FerryPlatform"], linking: [.linkedLibrary("iconv", .when(platforms: apple))]),
    module("Base/FerryCrypto", [onLinux("CFerryOpenSSL")]),
    module("Base/FerryCore", ["FerryBytes", "FerryPlatform", onLinux("CFerryFiles")]),
    module("Base/FerrySQLite", ["FerryCore", "CFerrySQLite"]),

    module("Formats/FerryJSON", ["FerryBytes", "FerryPlatform"]),
    module("Formats/FerryXML", ["FerryBytes", "FerryPlatform", "CFerryLibXML2", onLinux("CFerryLibXML2Flags")]),
    module("Formats/FerryPropertyList", ["FerryJSON", "FerryPlatform", "FerryXML"]),

    module(
        "Transports/FerrySockets",
        [
            "FerryCore", "FerryCrypto", "CFerryLinux", "CFerryOpenSSL", withEngine("CFerryNgtcp2", trait: "HTTP3"),
            withEngine("CFerryUDP", trait: "HTTP3"),
        ]),
    module("Transports/FerryReachability", ["FerryCore", "FerrySockets"]),
    module(
        "Transports/FerryHTTP",
        [
            "FerryCore", "FerryReachability", "FerrySockets", "CFerryNghttp2",
            withEngine("CFerryNghttp3", trait: "HTTP3"),
        ]),
    // It needs Ferry only to re-export it.
    module(
        "Transports/FerryFTP", ["Ferry", "FerryCore", "FerryCrypto", "FerrySockets", "CFerryCurl", "CFerryOpenSSL"]),
    module("Transports/FerryServer", ["FerryCore", "FerryHTTP", "FerrySockets"]),
    module("Transports/FerryFoundationTransport", ["FerryCore"]),

    module(
        "Client/FerryClient",
        [
            "FerryCore", "FerryCrypto", "FerryPlatform", "CFerryZlib", withEngine("CFerryBrotli", trait: "Brotli"),
            withEngine("CFerryIdn2", trait: "IDN"), withEngine("CFerryPsl", trait: "PublicSuffixList"),
            withEngine("CFerryZstd", trait: "Zstd"),
        ]),
    module("Client/FerryDownloads", ["FerryClient", "FerryCore", "FerryCrypto", "FerryPlatform"]),
    module("Client/FerryStreaming", ["FerryClient", "FerryCore", "FerryCrypto", "FerryPlatform", "CFerryZlib"]),
    module("Client/FerryUploads", ["FerryClient", "FerryCore", "FerryDownloads", "FerryPlatform"]),

    module(
        "Ferry/Ferry",
        [
            "FerryClient", "FerryCore", "FerryDownloads", "FerryStreaming", withEngine("FerryHTTP"),
            withEngine("FerryReachability"), withEngine("FerrySockets"),
            "FerryUploads",
            .target(name: "FerryFoundationTransport", condition: .when(platforms: withoutEngine)),
        ]),
    module("Adapters/FerryFoundationTypes", ["FerryClient", "FerryCore"]),
    module("Adapters/FerryURLSessionCore", ["Ferry", "FerryFoundationTypes"]),
    module(
        "Adapters/FerryURLSession",
        ["Ferry", "FerryFoundationTransport", "FerryFoundationTypes", withEngine("FerryURLSessionCore")]),
    module("Adapters/FerryBackgroundURLSession", ["FerryURLSession", withEngine("FerryTransfers")]),
    adapter("FerryHTTPTypes", ["FerryPlatform", external("HTTPTypes", in: "swift-http-types", trait: "HTTPTypes")]),
    adapter(
        "FerryOpenAPI",
        [
            "FerryHTTPTypes", "FerryPlatform", external("HTTPTypes", in: "swift-http-types", trait: "OpenAPI"),
            external("OpenAPIRuntime", in: "swift-openapi-runtime", trait: "OpenAPI"),
        ]),
    adapter("FerryTelemetry", ["FerryPlatform"]),
    adapter("FerryLogging", ["FerryTelemetry", external("Logging", in: "swift-log", trait: "Logging")]),
    adapter("FerrySwiftMetrics", ["FerryTelemetry", external("Metrics", in: "swift-metrics", trait: "Metrics")]),
    adapter(
        "FerryTracing", ["FerryTelemetry", external("Tracing", in: "swift-distributed-tracing", trait: "Tracing")]),

    .target(
        name: "ChatCaveKit", dependencies: ["Ferry", "FerryPlatform"], path: "Sources/Services/ChatCaveKit",
        packageAccess: false, swiftSettings: settings),
    module(
        "Services/FerryDiscovery", ["FerryCore", "FerryReachability", "FerrySockets", "CFerryLinux", "CFerryResolver"]),
    module("Services/FerryResources", ["Ferry", "FerryPlatform"]),
    module(
        "Services/FerryImages",
        [
            "Ferry", "FerryResources", "CFerryImageCodecs", "CFerryWebP", "CFerryZlib",
            withEngine("CFerryAVIF", trait: "AVIF"), withEngine("CFerryGIF", trait: "GIF"),
            withEngine("CFerryLCMS", trait: "ColorManagement"),
        ]),
    module("Services/FerryPushPayloads", ["FerryCore", "FerryJSON", "FerryPlatform"]),
    module("Services/FerryPush", ["Ferry", "FerryCrypto", "FerryPushPayloads", "FerrySockets", "CFerryOpenSSL"]),
    module("Services/FerryPushSQLite", ["FerryPush", "FerrySQLite"]),
    module(
        "Services/FerryTransfers",
        ["Ferry", "FerryReachability", "FerryServer", "FerrySockets", "FerrySQLite", "CFerryLinux"]),
    module("Services/FerryTestDoubles", ["FerryClient", "FerryCore", "FerryPlatform"]),
    module(
        "Services/FerryTestServers",
        ["Ferry", "FerryHTTP", "FerryPush", "FerryServer", "FerrySockets", "FerryTestDoubles"]),
    module("Services/FerryTesting", ["Ferry", "FerryTestDoubles", onLinux("FerryTestServers")]),

    module("Apps/FerryCommandLine", ["Ferry"]),
    module(
        "Apps/ChatCaveServer",
        [
            "ChatCaveWeb", "FerryCore", "FerryJSON", "FerryPush", "FerryServer", "FerrySockets", "FerrySQLite",
            "CFerryPostgres", "CFerrySodium",
        ]),
    .target(
        name: "ChatCaveWeb", path: "Sources/Apps/ChatCaveWeb",
        resources: [
            "account.js", "api.js", "app.css", "app.js", "base.css", "composer.js", "conversation.js", "dom.js",
            "events.js", "format.js", "gate.js", "icon.svg", "index.html", "manifest.json", "notifications.js",
            "outbox.js", "people.js", "room.js", "search.js", "sidebar.js", "state.js", "storage.js", "transcript.js",
            "worker.js",
        ].map { .embedInCode("App/\($0)") },
        swiftSettings: settings),
    command(
        "Apps/ChatCaveCLI",
        ["ChatCaveKit", "ChatCaveServer", "Ferry", "FerryCommandLine", "FerryDiscovery", "FerryPush", "FerrySockets"]),
    isGetOnly ? getCommand : ferryCommand,
    client("Sources/Apps/FerryTour", ["Ferry", "FerryTesting"]),
]

// SwiftPM warns about every missing .pc file, even in a program that does not use the library. So a library that
// `Ferry` itself does not need has no `pkgConfig`, and its header names the package to install instead.
package.targets += [
    library("CFerryAVIF", apt: "libavif-dev"),
    library("CFerryBrotli", pkgConfig: "libbrotlidec", apt: "libbrotli-dev"),
    // `pkgConfig` would also link it, but FerryFTP opens libcurl at first use.
    library("CFerryCurl", apt: "libcurl4-openssl-dev"),
    library("CFerryFiles"),
    library("CFerryGIF", apt: "libgif-dev"),
    library("CFerryIdn2", pkgConfig: "libidn2", apt: "libidn2-dev"),
    .target(
        name: "CFerryImageCodecs", path: "Sources/System/CFerryImageCodecs",
        linkerSettings: [.linkedLibrary("jpeg"), .linkedLibrary("png16")]),
    library("CFerryLCMS", apt: "liblcms2-dev"),
    library("CFerryLibXML2"),
    // libxml2's headers need an include path, and come with Swift's own prerequisites. This is a separate target
    // because SwiftPM on a Mac warns of a missing .pc file, or else finds Homebrew's.
    library("CFerryLibXML2Flags", pkgConfig: "libxml-2.0", apt: "libxml2-dev"),
    library("CFerryLinux"),
    library("CFerryNghttp2", pkgConfig: "libnghttp2", apt: "libnghttp2-dev"),
    library("CFerryNghttp3", pkgConfig: "libnghttp3", apt: "libnghttp3-dev"),
    library("CFerryNgtcp2", pkgConfig: "libngtcp2_crypto_ossl", apt: "libngtcp2-dev", "libngtcp2-crypto-ossl-dev"),
    library("CFerryOpenSSL", pkgConfig: "openssl", apt: "libssl-dev"),
    library("CFerryPostgres", apt: "libpq-dev"),
    library("CFerryPsl", pkgConfig: "libpsl", apt: "libpsl-dev"),
    .target(name: "CFerryResolver", path: "Sources/System/CFerryResolver"),
    library("CFerrySodium", apt: "libsodium-dev"),
    library("CFerrySQLite", apt: "libsqlite3-dev"),
    .target(name: "CFerryUDP", path: "Sources/System/CFerryUDP"),
    library("CFerryWebP", apt: "libwebp-dev"),
    library("CFerryZlib", apt: "zlib1g-dev"),
    library("CFerryZstd", pkgConfig: "libzstd", apt: "libzstd-dev"),
]

package.targets += [
    client("Examples/ContactSheet", ["Ferry", "FerryImages", "FerryTesting"]),
    client("Examples/FeedReader", ["Ferry", "FerryXML"]),
    client("Examples/Forecast", ["Ferry", "FerryJSON", "FerryXML"]),
    client("Examples/NearbyGreeter", ["FerryBytes", "FerryDiscovery", "FerrySockets"]),
    client("Examples/NotesClient", ["Ferry", "FerryTesting"]),
    client("Examples/PodcastFetcher", ["Ferry", "FerryImages", "FerryTransfers", "FerryXML"]),
    client("Examples/SilentPush", ["FerryPush", "FerryPushSQLite", "FerryTesting", "FerryTransfers"]),

    client("Benchmarks/FerryBench", ["Ferry"]),
    client("Benchmarks/FerryImageBench", ["FerryImages"]),
    client("Benchmarks/FerryJSONBench", ["FerryBenchSupport", "FerryJSON"]),
    client("Benchmarks/FerryPushBench", ["FerryPush"]),
    client("Benchmarks/FerryQueueBench", ["Ferry", "FerryTransfers"]),
    client("Benchmarks/FerryScalingBench", ["Ferry"]),
    client("Benchmarks/FerrySoak", ["Ferry", "CFerryHeap"]),
    client("Benchmarks/FerryXMLBench", ["FerryBenchSupport", "FerryXML", "CFerryHeap"]),
    .target(
        name: "FerryBenchSupport", path: "Benchmarks/FerryBenchSupport", packageAccess: false, swiftSettings: settings),
    .systemLibrary(name: "CFerryHeap", path: "Benchmarks/CFerryHeap"),
]

package.targets += [
    .target(name: "FerryTestSupport", path: "Tests/FerryTestSupport", swiftSettings: settings),
    .executableTarget(
        name: "CacheFrontEnd", dependencies: ["Ferry", "FerryCore", "FerryServer", "FerrySockets"],
        path: "Tests/CacheFrontEnd", exclude: ["score.mjs"], swiftSettings: settings),
    .target(
        name: "FerryTestFixtures", dependencies: ["ChatCaveKit", "Ferry", "FerryTestSupport", "FerryTesting"],
        path: "Tests/FerryTestFixtures", swiftSettings: settings),
    sessionTests("Ferry", programs: ["FerryCLI"]),
    sessionTests("FerryClient", programs: ["CacheFrontEnd", "FerryCLI"]),
    sessionTests("FerryDownloads", programs: ["FerryCLI"]),
    sessionTests("FerryStreaming", programs: ["FerryCLI"]),
    tests("FerryTelemetry"),
    // These are empty unless their adapters' traits are on.
    tests("FerryHTTPTypes"),
    tests("FerryLogging", [external("InMemoryLogging", in: "swift-log", trait: "Logging")]),
    tests("FerryOpenAPI"),
    tests("FerrySwiftMetrics", [external("MetricsTestKit", in: "swift-metrics", trait: "Metrics")]),
    tests("FerryTracing", [external("InMemoryTracing", in: "swift-distributed-tracing", trait: "Tracing")]),
]

let otherTests: [Target] = [
    tests("ChatCaveCLI"),
    tests("FerryCrypto"),
    tests("ChatCaveKit", ["ChatCaveCLI"]),
    tests("ChatCaveServer", ["ChatCaveCLI"]),
    tests("ChatCaveWeb", ["ChatCaveCLI"]),

    tests("FerryBackgroundURLSession", ["FerryCLI"]),
    tests("FerryBytes"),
    tests("FerryCLI", ["FerryTour"]),
    tests("FerryCommandLine"),
    tests("FerryCore"),
    tests("FerryDiscovery"),

    tests("FerryFoundationTransport"),
    tests("FerryFTP", ["FerryCLI"]),
    tests("FerryHTTP"),
    tests("FerryImages", ["ContactSheet"], excluding: ["samples.py"]),
    tests("FerryJSON"),
    tests("FerryPropertyList"),
    tests("FerryPush", ["FerryCLI"], excluding: ["apns.mjs", "webpush.py"]),
    tests("FerryPushPayloads"),
    tests("FerryPushSQLite", ["FerryCLI", "SilentPush"]),
    tests("FerryReachability"),
    tests("FerryResources"),
    tests("FerryServer"),
    tests("FerrySockets"),
    tests("FerrySQLite"),

    tests("FerryTestDoubles"),
    tests("FerryTestServers"),
    tests("FerryTestSupport"),
    tests("FerryTransfers", ["FerryCLI"]),
    tests("FerryUploads", ["FerryCLI"]),
    tests("FerryURLSession"),
    tests("FerryXML"),
    .testTarget(
        name: "ExampleTests",
        dependencies: [
            "FeedReader", "FerryCLI", "FerryTestFixtures", "Forecast", "NearbyGreeter", "NotesClient", "PodcastFetcher",
        ], swiftSettings: settings),
    .testTarget(
        name: "StoredFormatTests",
        dependencies: ["ChatCaveCLI", "FerryPushSQLite", "FerryTestFixtures", "FerryTransfers"],
        exclude: ["Samples"], swiftSettings: settings),
]

if hasEngine { package.targets += otherTests }

// These need servers that scripts/test-http3 installs. It runs no other tests, so they are not built a second time.
if Context.environment["FERRY_HTTP3_SERVERS"] != nil {
    package.targets.removeAll(where: \.isTest)
    package.targets.append(
        .testTarget(
            name: "HTTP3Tests", dependencies: ["FerryCLI", "FerryTestFixtures"], exclude: ["scripted.py"],
            swiftSettings: settings))
}

// The fuzzer links only with the flags that scripts/fuzz passes.
if Context.environment["FERRY_FUZZ"] != nil {
    package.targets += [
        .systemLibrary(name: "CFerryFuzzer", path: "Fuzz/CFerryFuzzer"),
        .executableTarget(
            name: "FerryFuzz",
            dependencies: [
                "CFerryFuzzer", "Ferry", "FerryDiscovery", "FerryFTP", "FerryImages", "FerryJSON",
                "FerryPropertyList", "FerryTransfers", "FerryXML",
            ], path: "Fuzz/FerryFuzz", swiftSettings: settings),
    ]
}

// These do little for each request or chunk, so optimising them would take longer than it saves in `ferry get`.
let unoptimised: [String] = [
    "FerryCLI", "FerryCommandLine", "FerryDiscovery", "FerryDownloads", "FerryFTP", "FerryReachability",
    "FerryStreaming",
    "FerryUploads",
]
for target in package.targets where isGetOnly && unoptimised.contains(target.name) {
    target.swiftSettings?.append(.unsafeFlags(["-Onone"]))
}
