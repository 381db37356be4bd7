// swift-tools-version: 6.3
import PackageDescription

// scripts/release builds this where no C library's headers are installed, beside a clone of Ferry.
let package = Package(
    name: "Sum",
    dependencies: [.package(url: "file:///src/ferry", branch: "candidate")],
    targets: [.executableTarget(name: "Sum", dependencies: [.product(name: "FerryJSON", package: "ferry")])]
)
