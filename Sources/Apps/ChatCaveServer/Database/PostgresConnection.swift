internal import CFerryPostgres
import FerryCore
import FerrySQLite
import Glibc

/// A connection to PostgreSQL, through libpq. Every call has a timeout, and no error contains a password or a
/// parameter.
final class PostgresConnection: SQLConnection {
    private struct Row: SQLRow {
        let result: OpaquePointer
        let index: Int32

        func number(_ column: Int32) -> Int { strtol(PQgetvalue(result, index, column), nil, 10) }
        func text(_ column: Int32) -> String { String(cString: PQgetvalue(result, index, column)) }
    }

    /// The channel on which every commit is announced.
    static let channel: String = "chatcave"

    /// How long a statement may take. It is longer than `statement_timeout`, whose error is more informative.
    var timeout: Duration = .seconds(25)

    private let handle: OpaquePointer
    private var statementNames: [String: String] = [:]
    private var isBroken: Bool = false

    init(url: String) throws {
        _ = try Self.parameters(of: url)
        // Settings before `dbname` are defaults that the URL may override. If there are several hosts, standbys are
        // skipped, since they can neither store a message nor send notifications.
        let settings: KeyValuePairs<String, String?> = [
            "connect_timeout": "5", "keepalives_idle": "15", "keepalives_interval": "5", "tcp_user_timeout": "20000",
            "target_session_attrs": "read-write", "fallback_application_name": "chatcave", "dbname": url,
            "client_encoding": "UTF8",
        ]
        let opened: OpaquePointer? = withCStrings(settings.map(\.key)) { keys in
            withCStrings(settings.map(\.value)) { PQconnectdbParams(keys, $0, 1) }
        }
        guard let opened else {
            throw FerryError(.databaseFailed, "There is not enough memory for a PostgreSQL connection")
        }
        handle = opened
        guard PQstatus(handle) == CONNECTION_OK, PQsetnonblocking(handle, 1) == 0 else { throw lost() }
        PQsetNoticeProcessor(handle, { _, _ in }, nil)
        // A server that freezes in a transaction must not keep the others from writing. Every query has an index, and
        // a plan that was prepared while its table was empty must not go on scanning the table as it grows.
        try execute(
            script: """
                SET statement_timeout = '20s'; SET idle_in_transaction_session_timeout = '10s';
                SET enable_seqscan = off; SET jit = off;
                SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
                """)
    }

    deinit { PQfinish(handle) }

    /// The connection parameters that `url` sets, by libpq's names for them.
    static func parameters(of url: String) throws(FerryError) -> [(name: String, value: String)] {
        // libpq's own error would quote the URL, or a piece of the password that it mistook for a host or a port.
        let userPart: Substring = url[..<(url.lastIndex(of: "@") ?? url.startIndex)]
        guard !userPart.contains("@"), userPart.count(where: { $0 == "/" }) <= 2,
            let options = PQconninfoParse(url, nil)
        else {
            throw FerryError(
                .invalidConfiguration,
                "The PostgreSQL URL is malformed; check its parameters' names, and percent-encode its password")
        }
        defer { PQconninfoFree(options) }
        var parameters: [(name: String, value: String)] = []
        var option: UnsafeMutablePointer<PQconninfoOption> = options
        while let name = option.pointee.keyword {
            if let value = option.pointee.val { parameters.append((String(cString: name), String(cString: value))) }
            option += 1
        }
        return parameters
    }

    var dialect: SQLDialect { .postgres }

    /// Whether the connection still works. An idle connection becomes readable only when the server is closing it.
    var isUsable: Bool { !isBroken && PQstatus(handle) == CONNECTION_OK && !wait(for: POLLIN, until: .now) }

    func run(_ sql: String, _ parameters: [any SQLiteBindable], _ read: (any SQLRow) throws -> Void) throws {
        let name: String = try statementName(for: sql)
        let texts: [String?] = parameters.map { parameter in
            switch parameter.sqliteValue {
            case .integer(let value): String(value)
            case .text(let text): text
            case .null: nil
            case .real, .blob: preconditionFailure("No table has such a column")
            }
        }
        let status: Int32 = withCStrings(texts) {
            PQsendQueryPrepared(handle, name, Int32(texts.count), $0, nil, nil, 0)
        }
        try finish(status, read)
    }

    func writing<Value>(_ body: () throws -> Value) throws -> Value {
        try transaction("BEGIN ISOLATION LEVEL READ COMMITTED", body, end: "NOTIFY \(Self.channel); COMMIT")
    }

    func reading<Value>(_ body: () throws -> Value) throws -> Value {
        try transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", body, end: "COMMIT")
    }

    func eraseLog() {}

    func execute(script: String) throws { try finish(PQsendQuery(handle, script)) { _ in } }

    /// Returns when a notification has come, or at `deadline`.
    func awaitNotification(until deadline: Uptime) throws {
        while true {
            var hasOne: Bool = false
            while let notification = PQnotifies(handle) {
                PQfreemem(notification)
                hasOne = true
            }
            guard !hasOne, wait(for: POLLIN, until: deadline) else { return }
            guard PQconsumeInput(handle) == 1 else { throw lost() }
        }
    }

    private func transaction<Value>(_ begin: String, _ body: () throws -> Value, end: String) throws -> Value {
        try execute(script: begin)
        do {
            let value: Value = try body()
            try execute(script: end)
            return value
        } catch {
            if isBroken || (try? execute(script: "ROLLBACK")) == nil { isBroken = true }
            throw error
        }
    }

    private func statementName(for sql: String) throws -> String {
        if let name = statementNames[sql] { return name }
        let name: String = "s\(statementNames.count)"
        try finish(PQsendPrepare(handle, name, sql, 0, nil)) { _ in }
        statementNames[sql] = name
        return name
    }

    /// Reads every result of the command that was just sent, and throws the first error among them.
    private func finish(_ sendStatus: Int32, _ read: (any SQLRow) throws -> Void) throws {
        guard sendStatus == 1 else { throw lost() }
        let deadline: Uptime = Uptime.now.after(timeout)
        var failure: (any Error)?
        while let result = try nextResult(until: deadline) {
            defer { PQclear(result) }
            do {
                guard [PGRES_COMMAND_OK, PGRES_TUPLES_OK].contains(PQresultStatus(result)) else {
                    // Use only the primary message, since the details quote the row.
                    let reason: UnsafeMutablePointer<CChar>? = PQresultErrorField(result, Int32(UInt8(ascii: "M")))
                    throw reason.map { Self.failure(String(cString: $0)) } ?? lost()
                }
                for index in 0..<PQntuples(result) { try read(Row(result: result, index: index)) }
            } catch {
                failure = failure ?? error
            }
        }
        if let failure { throw failure }
    }

    private func nextResult(until deadline: Uptime) throws -> OpaquePointer? {
        while PQisBusy(handle) == 1 {
            let unsent: Int32 = PQflush(handle)
            guard unsent >= 0, PQstatus(handle) == CONNECTION_OK else { throw lost() }
            guard wait(for: unsent == 1 ? POLLIN | POLLOUT : POLLIN, until: deadline) else {
                isBroken = true
                throw Self.failure("it did not answer in \(timeout.spelledOut)")
            }
            guard PQconsumeInput(handle) == 1 else { throw lost() }
        }
        return PQgetResult(handle)
    }

    /// Returns false if the time ran out.
    private func wait(for events: Int32, until deadline: Uptime) -> Bool {
        var request: pollfd = pollfd(fd: PQsocket(handle), events: Int16(events), revents: 0)
        return retryingInterrupts { poll(&request, 1, Int32(max(0, (deadline - .now) / .milliseconds(1)))) } != 0
    }

    private func lost() -> FerryError {
        isBroken = true
        return Self.failure(String(String(cString: PQerrorMessage(handle)).prefix { !$0.isNewline }))
    }

    private static func failure(_ reason: String) -> FerryError {
        FerryError(.databaseFailed, "The PostgreSQL database cannot be used: \(reason.printable)")
    }
}
