// swift-tools-version: 6.2
import PackageDescription

let settings: [SwiftSetting] = [
    // Lets a closure given to `stream` run on its caller's actor, and saves a hop in every layer of a request.
    .enableUpcomingFeature("NonisolatedNonsendingByDefault"),
    .enableUpcomingFeature("ExistentialAny"),
    .enableUpcomingFeature("MemberImportVisibility"),
]

func module(_ name: String, _ dependencies: [Target.Dependency] = []) -> Target {
    .target(name: name, dependencies: dependencies, swiftSettings: settings)
}

/// A program that sees only the public API, as a user's does.
func client(_ name: String, in folder: String, _ dependencies: [Target.Dependency]) -> Target {
    .executableTarget(
        name: name, dependencies: dependencies, path: "\(folder)/\(name)", packageAccess: false,
        swiftSettings: settings)
}

func tests(_ name: String, _ dependencies: [Target.Dependency]) -> Target {
    .testTarget(name: name, dependencies: dependencies + ["TestSupport"], swiftSettings: settings)
}

func library(_ name: String, pkgConfig: String, apt: String) -> Target {
    .systemLibrary(name: name, path: "Sources/System/\(name)", pkgConfig: pkgConfig, providers: [.apt([apt])])
}

let package = Package(
    name: "Ferry",
    products: [
        .library(name: "ChatCaveKit", targets: ["ChatCaveKit"]),
        .library(name: "Ferry", targets: ["Ferry"]),
        .library(name: "FerryBytes", targets: ["FerryBytes"]),
        .library(name: "FerryCore", targets: ["FerryCore"]),
        .library(name: "FerryDiscovery", targets: ["FerryDiscovery"]),
        .library(name: "FerryFTP", targets: ["FerryFTP"]),
        .library(name: "FerryImages", targets: ["FerryImages"]),
        .library(name: "FerryJSON", targets: ["FerryJSON"]),
        .library(name: "FerryPropertyList", targets: ["FerryPropertyList"]),
        .library(name: "FerryPush", targets: ["FerryPush"]),
        .library(name: "FerryPushSQLite", targets: ["FerryPushSQLite"]),
        .library(name: "FerryReachability", targets: ["FerryReachability"]),
        .library(name: "FerrySockets", targets: ["FerrySockets"]),
        .library(name: "FerryTesting", targets: ["FerryTesting"]),
        .library(name: "FerryXML", targets: ["FerryXML"]),
        .library(name: "FerryURLSession", targets: ["FerryURLSession"]),
        .library(name: "FerryTransfers", targets: ["FerryTransfers"]),
        .executable(name: "chatcave", targets: ["ChatCaveCLI"]),
        .executable(name: "ferry", targets: ["FerryCLI"]),
        .executable(name: "ferry-bench", targets: ["FerryBench"]),
        .executable(name: "ferry-image-bench", targets: ["FerryImageBench"]),
        .executable(name: "ferry-json-bench", targets: ["FerryJSONBench"]),
        .executable(name: "ferry-push-bench", targets: ["FerryPushBench"]),
        .executable(name: "ferry-queue-bench", targets: ["FerryQueueBench"]),
        .executable(name: "ferry-scaling-bench", targets: ["FerryScalingBench"]),
        .executable(name: "ferry-soak", targets: ["FerrySoak"]),
        .executable(name: "ferry-tour", targets: ["FerryTour"]),
        .executable(name: "ferry-xml-bench", targets: ["FerryXMLBench"]),
    ],
    targets: [
        .target(name: "ChatCaveKit", dependencies: ["Ferry"], packageAccess: false, swiftSettings: settings),
        module(
            "ChatCaveServer",
            [
                "ChatCaveWeb", "FerryCore", "FerryJSON", "FerryPush", "FerryServer", "FerrySockets", "FerrySQLite",
                "CPostgres", "CSodium",
            ]),
        .target(
            name: "ChatCaveWeb",
            resources: [
                "api.js", "app.css", "app.js", "base.css", "conversation.js", "dom.js", "feed.js", "gate.js",
                "icon.svg", "index.html", "outbox.js", "sidebar.js", "transcript.js",
            ].map { .embedInCode("App/\($0)") },
            swiftSettings: settings),
        module(
            "Ferry",
            [
                "FerryBytes", "FerryCore", "FerryHTTP", "FerryReachability", "FerrySockets", "CBrotli", "CIdn2",
                "CLinux", "COpenSSL",
                "CPsl", "CZlib",
                "CZstd",
            ]),
        module("FerryBytes"),
        module("FerryCommandLine", ["Ferry"]),
        module("FerryCore"),
        module("FerryDiscovery", ["FerryCore", "FerryReachability", "FerrySockets"]),
        module("FerryFTP", ["Ferry", "FerryCore", "FerrySockets", "CCurl", "COpenSSL"]),
        module("FerryHTTP", ["FerryCore", "FerryReachability", "FerrySockets", "CNghttp2"]),
        module("FerryImages", ["Ferry", "FerryCore", "CImageCodecs", "CWebP"]),
        .target(name: "CImageCodecs", dependencies: ["CJPEG", "CPNG"]),
        module("FerryJSON", ["FerryBytes"]),
        module("FerryPropertyList", ["FerryJSON", "FerryXML"]),
        module("FerryPush", ["Ferry", "FerryHTTP", "FerryJSON", "FerrySockets", "COpenSSL"]),
        module("FerryPushSQLite", ["FerryPush", "FerrySQLite"]),
        module("FerryReachability", ["FerryCore", "FerrySockets"]),
        module("FerryServer", ["FerryCore", "FerryHTTP", "FerrySockets"]),
        module("FerrySockets", ["FerryCore", "CLinux", "COpenSSL"]),
        module("FerrySQLite", ["FerryCore", "CSQLite"]),
        module(
            "FerryTransfers",
            ["Ferry", "FerryReachability", "FerryServer", "FerrySockets", "FerrySQLite", "CLinux"]),
        module(
            "FerryTesting",
            ["Ferry", "FerryCore", "FerryHTTP", "FerryPush", "FerryReachability", "FerryServer", "FerrySockets"]),
        module("FerryXML", ["FerryBytes", "CLibXML2"]),
        module("FerryURLSession", ["Ferry"]),

        .executableTarget(
            name: "ChatCaveCLI",
            dependencies: [
                "ChatCaveKit", "ChatCaveServer", "Ferry", "FerryCommandLine", "FerryDiscovery", "FerryPush",
                "FerrySockets",
            ],
            swiftSettings: settings),
        .executableTarget(
            name: "FerryCLI",
            dependencies: [
                "Ferry", "FerryCommandLine", "FerryDiscovery", "FerryFTP", "FerryJSON", "FerryPropertyList",
                "FerryPush", "FerrySockets", "FerryTransfers", "FerryXML",
            ],
            swiftSettings: settings),
        client("FerryTour", in: "Sources", ["Ferry", "FerryTesting"]),
        client("FerryBench", in: "Benchmarks", ["Ferry"]),
        client("FerryImageBench", in: "Benchmarks", ["FerryImages"]),
        client("FerryJSONBench", in: "Benchmarks", ["BenchSupport", "FerryJSON"]),
        client("FerryXMLBench", in: "Benchmarks", ["BenchSupport", "FerryXML", "CHeap"]),
        .target(name: "BenchSupport", path: "Benchmarks/BenchSupport", packageAccess: false, swiftSettings: settings),
        .systemLibrary(name: "CHeap", path: "Benchmarks/CHeap"),
        client("ContactSheet", in: "Examples", ["Ferry", "FerryImages", "FerryTesting"]),
        client("FeedReader", in: "Examples", ["Ferry", "FerryXML"]),
        client("Forecast", in: "Examples", ["Ferry", "FerryJSON", "FerryXML"]),
        client("NearbyGreeter", in: "Examples", ["FerryBytes", "FerryDiscovery", "FerrySockets"]),
        client("NotesClient", in: "Examples", ["Ferry", "FerryTesting"]),
        client("PodcastFetcher", in: "Examples", ["Ferry", "FerryImages", "FerryTransfers", "FerryXML"]),
        client("SilentPush", in: "Examples", ["FerryPush", "FerryPushSQLite", "FerryTesting", "FerryTransfers"]),
        client("FerryPushBench", in: "Benchmarks", ["FerryPush"]),
        client("FerryScalingBench", in: "Benchmarks", ["Ferry"]),
        client("FerrySoak", in: "Benchmarks", ["Ferry", "CHeap"]),
        client("FerryQueueBench", in: "Benchmarks", ["Ferry", "FerryTransfers"]),

        library("CBrotli", pkgConfig: "libbrotlidec", apt: "libbrotli-dev"),
        // Without pkgConfig, which would link it: FerryFTP opens libcurl at first use.
        .systemLibrary(name: "CCurl", path: "Sources/System/CCurl", providers: [.apt(["libcurl4-openssl-dev"])]),
        library("CIdn2", pkgConfig: "libidn2", apt: "libidn2-dev"),
        library("CJPEG", pkgConfig: "libjpeg", apt: "libjpeg-dev"),
        library("CLibXML2", pkgConfig: "libxml-2.0", apt: "libxml2-dev"),
        .systemLibrary(name: "CLinux", path: "Sources/System/CLinux"),
        library("CNghttp2", pkgConfig: "libnghttp2", apt: "libnghttp2-dev"),
        library("COpenSSL", pkgConfig: "openssl", apt: "libssl-dev"),
        library("CPNG", pkgConfig: "libpng", apt: "libpng-dev"),
        library("CPostgres", pkgConfig: "libpq", apt: "libpq-dev"),
        library("CPsl", pkgConfig: "libpsl", apt: "libpsl-dev"),
        library("CSodium", pkgConfig: "libsodium", apt: "libsodium-dev"),
        library("CSQLite", pkgConfig: "sqlite3", apt: "libsqlite3-dev"),
        library("CWebP", pkgConfig: "libwebpdemux", apt: "libwebp-dev"),
        library("CZlib", pkgConfig: "zlib", apt: "zlib1g-dev"),
        library("CZstd", pkgConfig: "libzstd", apt: "libzstd-dev"),

        .target(name: "TestSupport", path: "Tests/TestSupport", swiftSettings: settings),
        .executableTarget(
            name: "CacheFrontEnd", dependencies: ["Ferry", "FerryCore", "FerryServer", "FerrySockets"],
            path: "Tests/CacheFrontEnd", exclude: ["score.mjs"], swiftSettings: settings),
        tests("ChatCaveClientTests", ["ChatCaveCLI", "ChatCaveKit", "Ferry", "FerryTesting"]),
        tests(
            "ChatCaveServerTests", ["ChatCaveCLI", "Ferry", "FerryJSON", "FerryPush", "FerrySockets", "FerryTesting"]),
        tests(
            "ExampleTests",
            [
                "FeedReader", "Ferry", "FerryCLI", "FerryImages", "FerryTesting", "Forecast", "NearbyGreeter",
                "NotesClient", "PodcastFetcher",
            ]),
        tests("FerryAuthenticationTests", ["Ferry", "FerryTesting"]),
        tests("FerryBytesTests", ["FerryBytes"]),
        tests("FerryCacheTests", ["Ferry", "FerryCore", "FerryTesting", "FerryCLI", "CacheFrontEnd"]),
        tests("FerryCodecTests", ["FerryCore", "FerryHTTP"]),
        tests("FerryCLITests", ["Ferry", "FerryCLI", "FerryTesting", "FerryTour"]),
        tests("FerryConnectivityTests", ["Ferry", "FerryCLI", "FerryTesting"]),
        tests("FerryContentTests", ["Ferry"]),
        tests("FerryCoreTests", ["FerryCore"]),
        tests("FerryLoadingTests", ["Ferry", "FerryTesting"]),
        tests("FerryDiscoveryCLITests", ["FerryCLI"]),
        tests("FerryDiscoveryTests", ["FerryCore", "FerryDiscovery", "FerryReachability", "FerrySockets"]),
        tests("FerryDownloadTests", ["COpenSSL", "Ferry", "FerrySockets", "FerryTesting"]),
        tests("FerryFTPTests", ["Ferry", "FerryCLI", "FerryCore", "FerryFTP"]),
        .testTarget(
            name: "FerryImageTests",
            dependencies: ["ContactSheet", "Ferry", "FerryImages", "FerryTesting", "TestSupport"],
            exclude: ["samples.py"], swiftSettings: settings),
        tests("FerryJSONTests", ["FerryJSON"]),
        tests("FerryPropertyListTests", ["FerryPropertyList"]),
        .testTarget(
            name: "FerryPushTests",
            dependencies: ["FerryCLI", "FerryPush", "FerryPushSQLite", "FerryTesting", "SilentPush", "TestSupport"],
            exclude: ["apns.mjs"], swiftSettings: settings),
        tests("FerryReachabilityTests", ["FerryReachability", "FerrySockets"]),
        tests("FerryServerTests", ["Ferry", "FerryCore", "FerryServer", "FerrySockets", "FerryTesting"]),
        tests("FerrySocketsTests", ["COpenSSL", "FerryCore", "FerrySockets"]),
        tests("FerrySessionTests", ["Ferry", "FerryCore", "FerryHTTP", "FerryTesting"]),
        tests("FerryStreamingTests", ["Ferry", "FerryCLI", "FerryTesting"]),
        tests("FerryXMLTests", ["CLibXML2", "FerryXML"]),
        tests("FerryURLSessionTests", ["Ferry", "FerryTesting", "FerryURLSession"]),
        tests("FerryTransferTests", ["Ferry", "FerryCLI", "FerrySQLite", "FerryTesting", "FerryTransfers"]),
        .testTarget(
            name: "StoredFormatTests",
            dependencies: [
                "ChatCaveCLI", "ChatCaveKit", "Ferry", "FerryPush", "FerryPushSQLite", "FerryTransfers", "TestSupport",
            ],
            exclude: ["Samples"], swiftSettings: settings),
        tests("TestSupportTests", []),
    ]
)

// The fuzzer builds only with the flags that scripts/fuzz passes.
if Context.environment["FERRY_FUZZ"] != nil {
    package.products.append(.executable(name: "ferry-fuzz", targets: ["FerryFuzz"]))
    package.targets += [
        .systemLibrary(name: "CFuzzer", path: "Fuzz/CFuzzer"),
        .executableTarget(
            name: "FerryFuzz",
            dependencies: [
                "CFuzzer", "Ferry", "FerryDiscovery", "FerryFTP", "FerryJSON", "FerryPropertyList", "FerryTransfers",
                "FerryXML",
            ], path: "Fuzz/FerryFuzz", swiftSettings: settings),
    ]
}
