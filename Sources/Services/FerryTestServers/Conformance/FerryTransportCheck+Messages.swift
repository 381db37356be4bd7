import FerryCore
import FoundationEssentials

extension FerryTransportCheck {
    /// Requests and responses arrive as they were given, and the session's work is left to the session.
    static var messages: [FerryTransportCheck] {
        [
            FerryTransportCheck("returnsStatusHeadersAndBody") { trial in
                trial.server.on("/", .reply("made", status: 201, headers: ["X-Time": "12:30:05"]))
                let response: FerryResponse<Data> = try await trial.load(trial.request())
                try trial.expect("the status", response.status.code, is: 201)
                try trial.expect("the X-Time header", response.headers["x-time"], is: "12:30:05")
                try trial.expect("the body", String(decoding: response.body, as: UTF8.self), is: "made")
                try trial.expect("the response's URL", response.url, is: trial.server.url())
            },
            FerryTransportCheck("returnsErrorStatusesAsResponses") { trial in
                for code in [401, 404, 503] {
                    let challenge: FerryHeaders = ["WWW-Authenticate": "Basic realm=\"check\""]
                    trial.server.on("/", .reply("no", status: FerryStatus(code: code), headers: challenge))
                    try trial.expect("the status", try await trial.load(trial.request()).status.code, is: code)
                }
                try trial.expect("the count of requests", trial.server.requests.count, is: 3)
            },
            FerryTransportCheck("sendsMethodTargetAndHeaders") { trial in
                let target: String = "/a%20b/c%2Fd?q=1%2B1&empty="
                for method in [FerryMethod.get, .post, .put, .patch, .delete, .options, "PROPFIND"] {
                    try await trial.load(trial.request(target + "#part", method: method, headers: ["X-Note": "a, b"]))
                    try trial.expect("the method", trial.server.requests.last?.method, is: method)
                    try trial.expect("the target", trial.server.requests.last?.target, is: target)
                    try trial.expect("the X-Note header", trial.server.requests.last?.headers["x-note"], is: "a, b")
                }
            },
            FerryTransportCheck("keepsSetCookieFieldsApart") { trial in
                let cookies: [String] = ["a=1; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "b=2"]
                trial.server.on("/", .reply(headers: ["Set-Cookie": cookies[0], "set-cookie": cookies[1]]))
                let response: FerryResponse<Data> = try await trial.load(trial.request())
                try trial.expect("Set-Cookie", response.headers.values(for: "set-cookie"), is: cookies)
            },
            FerryTransportCheck("expectsNoBodyWhereNoneMayCome") { trial in
                for (method, code) in [(FerryMethod.head, 200), (.get, 204), (.get, 304)] {
                    let headers: FerryHeaders = code == 204 ? [:] : ["Content-Length": "5"]
                    trial.server.on("/", .reply(status: FerryStatus(code: code), headers: headers))
                    let response: FerryResponse<Data> = try await trial.load(trial.request(method: method))
                    try trial.expect("the status", response.status.code, is: code)
                    try trial.expect("the length of the body", response.body.count, is: 0)
                }
            },
            FerryTransportCheck("followsNoRedirect") { trial in
                trial.server.on("/", .reply(status: 302, headers: ["Location": "/next"]))
                try trial.expect("the status", try await trial.load(trial.request()).status.code, is: 302)
                try trial.expect("the count of requests", trial.server.requests.count, is: 1)
            },
            FerryTransportCheck("decodesNoContent") { trial in
                // No bytes, in gzip.
                let gzip = Data([0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0])
                trial.server.on("/", .reply(headers: ["Content-Encoding": "gzip"], body: .data(gzip)))
                let response: FerryResponse<Data> = try await trial.load(
                    trial.request(headers: ["Accept-Encoding": "gzip"]))
                try trial.expect("the body", response.body, is: gzip)
                try trial.expect("Content-Encoding", response.headers["content-encoding"], is: "gzip")
            },
            FerryTransportCheck("keepsNoCookiesAndNoCache") { trial in
                trial.server.on("/", .reply("kept", headers: ["Set-Cookie": "a=1", "Cache-Control": "max-age=600"]))
                for _ in 0..<2 { try await trial.load(trial.request()) }
                try trial.expect("the count of requests", trial.server.requests.count, is: 2)
                try trial.expect("the second request's Cookie", trial.server.requests[1].headers["cookie"], is: nil)
            },
            FerryTransportCheck("keepsConcurrentRequestsApart") { trial in
                trial.server.on("*") { .reply($0.path) }
                try await withThrowingTaskGroup(of: Void.self) { group in
                    for number in 1...20 {
                        group.addTask {
                            let body: Data = try await trial.load(trial.request("/\(number)")).body
                            try trial.expect("the body", String(decoding: body, as: UTF8.self), is: "/\(number)")
                        }
                    }
                    try await group.waitForAll()
                }
            },
        ]
    }
}
