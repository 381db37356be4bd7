// swift-tools-version: 6.3
import PackageDescription

// scripts/release builds this where only the C libraries that `Ferry` needs are installed, beside a clone of Ferry.
let package = Package(
    name: "Greeting",
    dependencies: [.package(url: "file:///src/ferry", branch: "candidate")],
    targets: [
        .executableTarget(
            name: "Greeting",
            dependencies: [
                .product(name: "Ferry", package: "ferry"), .product(name: "FerryTesting", package: "ferry"),
            ])
    ]
)
