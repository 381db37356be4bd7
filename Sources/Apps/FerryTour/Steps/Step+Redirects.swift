import Ferry
import FerryTesting
import FoundationEssentials

extension Step {
    static let keepsCredentialsHome = Step("Credentials do not follow a redirect elsewhere") { stage in
        stage.serverDoes("redirects a request with a bearer token to another origin")
        let other = try await FerryFaultyServer()
        other.on("/", .reply("welcome"))
        stage.server.on("/", .reply(status: 302, headers: ["Location": other.url().absoluteString]))
        let request = FerryRequest(url: stage.server.url(), headers: ["Authorization": "Bearer 1234"])
        let status: FerryStatus = try await stage.session.data(for: request).status
        let first: String? = try await stage.server.request(1).headers["Authorization"]
        let second: String? = try await other.request(1).headers["Authorization"]
        try stage.ferryDid(
            "follows to \(status); Authorization was \(first ?? "absent") at first, and then \(second ?? "absent")",
            if: status == 200 && first != nil && second == nil)
    }

    static let leavesRedirectLoop = Step("A redirect loop ends") { stage in
        stage.serverDoes("redirects /loop to /loop")
        stage.server.on("/loop", .reply(status: 302, headers: ["Location": "/loop"]))
        try await stage.ferryThrows(.tooManyRedirects) { try await stage.session.data(from: stage.server.url("/loop")) }
    }
}
