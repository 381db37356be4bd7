import Ferry
import FoundationEssentials

/// One thing that a program does with Ferry, to be tried during a shortage and again after it.
struct Errand: Sendable {
    let name: String
    let site: Site
    /// On the small file system.
    let folder: URL
    private let session: FerrySession

    init(name: String, site: Site, folder: String) throws {
        (self.name, self.site, self.folder) = (name, site, URL(filePath: folder))
        var configuration = FerrySession.Configuration()
        if name != "system-roots" { configuration.tls.roots = .file(site.roots) }
        if name == "cache" { configuration.cache = .disk(at: self.folder.appending(path: "cache")) }
        configuration.timeouts.total = .seconds(20)
        session = FerrySession(configuration: configuration)
    }

    /// Returns the check of its result, which may need a descriptor itself.
    func run() async throws -> () throws -> Void {
        let (medium, large): (Int, Int) = (Site.mediumFiles.lowerBound, Site.largeFiles.lowerBound)
        switch name {
        case "plain": return try await load(Site.nginx[0], "file", 1)
        case "named": return try await load(Site.faulty[0], "file", 1)
        case "tls": return try await load(Site.nginx[1], "gzip", 1)
        case "system-roots": return try await load(Site.nginx[2], "file", 1)
        case "cache": return try await load(Site.nginx[0], "cached", medium)
        case "download": return try await download(Site.nginx[0], large)
        case "tls-download": return try await download(Site.nginx[2], large)
        case "resumable": return try await download(Site.nginx[0], large, isResumable: true)
        case "ranges": return try await download(Site.nginx[0], large, isResumable: true, connections: 4)
        case "mapped":
            let request: FerryRequest = try Site.request("\(Site.nginx[0])/file/\(large)")
            let body: Data = try await session.mappedData(for: request, in: folder).body
            return { try site.check(body, is: large) }
        case "upload":
            var request: FerryRequest = try Site.request("\(Site.nginx[0])/upload/\(medium)")
            request.method = .put
            let response: FerryResponse<Data> = try await session.upload(for: request, fromFile: site.original(medium))
            return { _ = try response.validated() }
        case "cookies":
            let check: () throws -> Void = try await load(Site.nginx[0], "cookie", 1)
            try await session.configuration.cookieJar?.save(to: folder.appending(path: "cookies.txt"))
            return check
        default: throw Violation("usage", "There is no errand \(name)")
        }
    }

    private func load(_ origin: String, _ route: String, _ file: Int) async throws -> () throws -> Void {
        let body: Data = try await session.data(for: try Site.request("\(origin)/\(route)/\(file)")).body
        return { try site.check(body, is: file) }
    }

    private func download(
        _ origin: String, _ file: Int, isResumable: Bool = false, connections: Int = 1
    ) async throws -> () throws -> Void {
        var options = FerryDownloadOptions()
        (options.isResumable, options.connections) = (isResumable, connections)
        let destination: URL = folder.appending(path: "download")
        _ = try await session.download(
            for: try Site.request("\(origin)/file/\(file)"), to: destination, options: options)
        return { try site.check(fileAt: destination, is: file) }
    }
}
