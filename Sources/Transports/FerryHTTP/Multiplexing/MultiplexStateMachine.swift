import FerryCore

/// Makes the decisions of an HTTP/2 or HTTP/3 client connection. It does no I/O: each event returns what to do.
///
/// The C libraries handle framing and flow control. This type tracks the connection's state in the pool, and decides
/// what happens to each request when its stream or the connection ends. It uses HTTP/2's error codes, and HTTP/3's are
/// mapped onto them (RFC 9114 A.4).
struct MultiplexStateMachine {
    enum Action {
        case ping
        /// Move the open requests that are safe to send again to another connection.
        case evacuate
        /// With no error, the server is first sent a GOAWAY.
        case close(FerryError?)
    }

    struct GoAway {
        let errorCode: UInt32
        /// The last stream that the server took; 0 if none.
        let lastStreamID: Int32
    }

    /// Why nghttp2 has given the connection up.
    enum Fault {
        case protocolError(FerryError)
        /// A response has a field that nghttp2 cannot decode. `isAwaited` is false if its request had been given up.
        case oversizedField(streamID: Int32, isAwaited: Bool)
    }

    private enum Phase {
        case open
        /// It takes no new requests.
        case draining
        case closed
    }

    private enum Handshake { case awaitingSettings, settingsReceived, reportedToPool }
    private enum PoolStatus { case notOffered, offered, retired }

    /// How many times a request is resent after a connection closes or refuses it.
    static let retryLimit: Int = 16

    private(set) var lastRead = Uptime(nanoseconds: 0)
    private(set) var isReused: Bool = false
    private(set) var goAway: GoAway?
    private(set) var goAwayNotice: GoAwayNotice?
    private(set) var fault: Fault?
    /// Set if the server closed the connection before accepting any request. Queued requests then fail with this error.
    private(set) var rejection: FerryError?

    private let expiry: Uptime
    private let waitsForSettings: Bool
    private var phase: Phase = .open
    private var handshake: Handshake = .awaitingSettings
    private var poolStatus: PoolStatus = .notOffered
    private var idleDeadline: Uptime?
    private var health: HealthCheck

    /// - Parameter expiry: When the connection stops taking requests.
    init(health: HealthCheck, expiry: Uptime, waitsForSettings: Bool) {
        self.health = health
        self.expiry = expiry
        self.waitsForSettings = waitsForSettings
    }

    var isClosed: Bool { phase == .closed }
    var acceptsRequests: Bool { phase == .open }
    var hasSettings: Bool { handshake != .awaitingSettings }

    // MARK: Requests

    /// The pool has used its offer.
    mutating func requestWasAssigned() { if poolStatus == .offered { poolStatus = .notOffered } }

    /// Before a request that cannot be resent, it is worth a system call to check that an idle connection is still
    /// open.
    func needsProbe(isRepeatable: @autoclosure () -> Bool) -> Bool { idleDeadline != nil && !isRepeatable() }

    mutating func streamDidOpen(at now: Uptime) {
        isReused = true
        idleDeadline = nil
        health.noteRequest(at: now)
    }

    /// The connection is in the middle of a transfer, so a short silence is already worth a ping.
    mutating func expectTraffic(at now: Uptime) { health.noteRequest(at: now) }

    /// Silence on every stream may be a dead path, so new requests then go elsewhere.
    mutating func streamTimedOut(silentSince lastActivity: Uptime) { if lastRead <= lastActivity { drain() } }

    mutating func drain() { if phase == .open { phase = .draining } }

    // MARK: Frames

    mutating func didRead(at now: Uptime) {
        lastRead = now
        health.noteRead(at: now)
    }

    mutating func receivedSettings() { if handshake == .awaitingSettings { handshake = .settingsReceived } }

    mutating func receivedGoAway(_ frame: GoAway, debugData: [UInt8]) {
        drain()
        goAway = frame
        if !debugData.isEmpty { goAwayNotice = GoAwayNotice(debugData: debugData) }
        if waitsForSettings, frame.lastStreamID == 0 { rejection = explained(.refused) }
    }

    mutating func found(_ fault: Fault) { self.fault = fault }

    /// Called after writing all pending output. Returns `.close` if the connection has nothing more to do.
    func didFlush(isSessionOver: Bool, streamCount: Int, areAllFinished: @autoclosure () -> Bool) -> Action? {
        if fault != nil { return .close(faultError) }
        // Abandoned streams remain only if their resets cannot be written, which means that the connection is stuck.
        return isSessionOver || ((phase == .draining || streamCount > 0) && areAllFinished()) ? .close(nil) : nil
    }

    // MARK: The pool

    /// Returns whether to offer the connection to the pool now.
    mutating func offer(streamCount: Int, maximumStreams: @autoclosure () -> Int) -> Bool {
        // Until the server's SETTINGS give its stream limit, only one stream is safe.
        guard phase == .open, poolStatus == .notOffered,
            streamCount == 0 || (hasSettings && streamCount < maximumStreams())
        else { return false }
        poolStatus = .offered
        return true
    }

    /// Returns whether to tell the pool now that the server has accepted the connection.
    mutating func settle() -> Bool {
        guard handshake == .settingsReceived, poolStatus != .retired else { return false }
        handshake = .reportedToPool
        return true
    }

    /// Returns whether to take the connection out of the pool now.
    mutating func retire() -> Bool {
        guard phase != .open, poolStatus != .retired else { return false }
        poolStatus = .retired
        return true
    }

    /// No stream is open. Returns whether that is new, and so has changed `deadline(isBusy:)`.
    mutating func becomeIdle(at now: @autoclosure () -> Uptime, lifetime: Duration) -> Bool {
        guard idleDeadline == nil, !isClosed else { return false }
        idleDeadline = now().after(lifetime)
        return true
    }

    // MARK: Time

    /// When `timerFired(at:isBusy:delivery:)` is next due.
    func deadline(isBusy: Bool) -> Uptime {
        min(idleDeadline ?? .never, health.deadline(isBusy: isBusy), phase == .open ? expiry : .never)
    }

    mutating func timerFired(at now: Uptime, isBusy: Bool, delivery: @autoclosure () -> HealthCheck.Delivery) -> Action?
    {
        if let idleDeadline, idleDeadline <= now { return .close(nil) }
        if expiry <= now { drain() }
        switch health.check(at: now, isBusy: isBusy, delivery: delivery()) {
        case .ping: return .ping
        case .drain: drain()
        case .evacuate: return .evacuate
        case .close: return .close(FerryError(.idleTimedOut, "The server has not answered a PING for a minute"))
        case nil: break
        }
        return nil
    }

    // MARK: Closing

    mutating func close(because error: FerryError?) {
        phase = .closed
        guard !hasSettings else { return }
        if lastRead.nanoseconds > 0 {
            fault = .protocolError(.malformed("The reply is not HTTP/2; check the port and httpVersions"))
        }
        if waitsForSettings { rejection = faultError ?? error }
    }

    var faultError: FerryError? {
        switch fault {
        case .protocolError(let error): error
        case .oversizedField: .oversizedResponseField
        case nil: nil
        }
    }

    /// The error, with whatever the server's GOAWAY said.
    func explained(_ error: FerryError) -> FerryError {
        var error: FerryError = error
        error.attachments[GoAwayNotice.self] = goAwayNotice
        return error
    }
}

extension FerryError {
    static var refused: FerryError {
        FerryError(.requestRefused, "The server refused the request without processing it")
    }
}
