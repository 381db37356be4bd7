import FerryCore
import FerryTestSupport
import Testing

@testable import FerryHTTP

private typealias Code = HTTP2Session.ErrorCode
private typealias Attempt = MultiplexStateMachine.Attempt

private func time(_ seconds: Double) -> Uptime { Uptime(nanoseconds: Int64(seconds * 1e9)) }

/// A request that was written at 2 s, and has had no response.
private func attempt(stream: Int32 = 1, isSafe: Bool = true, _ change: (inout Attempt) -> Void = { _ in }) -> Attempt {
    var attempt = Attempt(
        streamID: stream, started: time(2), couldBeStale: true, isWritten: true, hasResponse: false,
        hasBeenResent: false, canBeResent: isSafe, canBeResentIfIgnored: true, allowsHTTP1: true,
        hasOversizedField: false)
    change(&attempt)
    return attempt
}

extension MultiplexStateMachine {
    /// A connection that expires at 100 s, and had the server's SETTINGS at 1 s.
    fileprivate init(hasSettings: Bool = true, waitsForSettings: Bool = false) {
        let health = HealthCheck(idlePingInterval: nil, connectTime: .zero, now: time(0))
        self.init(health: health, expiry: time(100), waitsForSettings: waitsForSettings)
        guard hasSettings else { return }
        didRead(at: time(1))
        receivedSettings()
    }

    fileprivate mutating func tick(_ seconds: Double, isBusy: Bool = true) -> String {
        switch timerFired(at: time(seconds), isBusy: isBusy, delivery: .init(written: 0, acknowledged: 0)) {
        case .ping: "ping"
        case .evacuate: "evacuate"
        case .close(let error): error?.code.rawValue ?? "close"
        case nil: acceptsRequests ? "open" : "draining"
        }
    }

    fileprivate func reset(_ code: UInt32, _ attempt: Attempt) -> String {
        streamDidClose(.halfClosedLocal, errorCode: code, attempt: attempt).name
    }

    fileprivate func lose(_ attempt: Attempt) -> String {
        connectionDidClose(under: .halfClosedLocal, attempt: attempt, error: FerryError(.connectionLost, "")).name
    }
}

extension MultiplexStateMachine.Outcome {
    fileprivate var name: String {
        switch self {
        case .succeed: "succeed"
        case .fail(let error), .refuse(let error): error.code.rawValue
        case .interrupt: "interrupt"
        case .resend: "resend"
        case .fallBack: "fallBack"
        }
    }
}

@Suite struct MultiplexStateMachineTests {
    @Test func carriesOneStreamUntilSettingsComeAndThenUpToTheirLimit() {
        var state = MultiplexStateMachine(hasSettings: false)
        #expect([1, 0, 0].map { state.offer(streamCount: $0, maximumStreams: 2) } == [false, true, false])
        #expect(state.settle() == false)
        state.requestWasAssigned()
        state.receivedSettings()
        #expect([2, 1].map { state.offer(streamCount: $0, maximumStreams: 2) } == [false, true])
        #expect([state.settle(), state.settle()] == [true, false])
    }

    @Test func pingsDrainsEvacuatesAndClosesASilentConnection() {
        var state = MultiplexStateMachine()
        state.streamDidOpen(at: time(2))
        #expect([2.5, 3, 5, 8, 65].map { state.tick($0) } == ["open", "ping", "draining", "evacuate", "idleTimedOut"])
        let attempts = [attempt(), attempt(isSafe: false), attempt { $0.hasBeenResent = true }]
        #expect(attempts.map(state.shouldEvacuate) == [true, false, false])
    }

    @Test func closesWhenIdleAndDrainsWhenOld() {
        var state = MultiplexStateMachine()
        var old = state
        #expect([2, 9].map { state.becomeIdle(at: time($0), lifetime: .seconds(30)) } == [true, false])
        #expect(state.deadline(isBusy: false) == time(32))
        #expect([31, 32].map { state.tick($0, isBusy: false) } == ["open", "close"])
        #expect(old.tick(100, isBusy: false) == "draining")
        #expect(old.didFlush(isSessionOver: false, streamCount: 1, areAllFinished: false) == nil)
        #expect(old.didFlush(isSessionOver: false, streamCount: 0, areAllFinished: true) != nil)
    }

    @Test func resendsAPostOnlyIfTheServerRefusedIt() {
        var state = MultiplexStateMachine()
        let post = attempt(isSafe: false)
        let codes = [Code.refusedStream, Code.internalError, Code.http1Required]
        #expect(codes.map { state.reset($0, post) } == ["resend", "interrupt", "fallBack"])
        #expect(state.reset(Code.refusedStream, attempt { $0.canBeResentIfIgnored = false }) == "requestRefused")
        state.receivedGoAway(.init(errorCode: Code.http1Required, lastStreamID: 1), debugData: [])
        #expect(codes.map { state.reset($0, post) } == ["fallBack", "interrupt", "fallBack"])
    }

    @Test func resendsOnceFromAStaleConnection() {
        var state = MultiplexStateMachine()
        let attempts = [attempt(), attempt(isSafe: false), attempt { $0.hasBeenResent = true }]
        #expect(attempts.map(state.lose) == ["resend", "interrupt", "interrupt"])
        state.didRead(at: time(3))
        #expect([attempt(), attempt { $0.isWritten = false }].map(state.lose) == ["interrupt", "resend"])
    }

    @Test func countsRetriesUnlessTheServerTookOtherRequests() {
        var state = MultiplexStateMachine()
        var retries = 0
        #expect((0..<99).first { _ in state.countRetry(ofStream: 3, retries: &retries) != nil } == 16)
        retries = 0
        state.receivedGoAway(.init(errorCode: Code.none, lastStreamID: 1), debugData: [])
        #expect(state.countRetry(ofStream: 3, retries: &retries) == nil)
        #expect(retries == 0)
    }

    @Test func rejectsWaitersWhenTheReplyIsNotHTTP2() {
        var state = MultiplexStateMachine(hasSettings: false, waitsForSettings: true)
        state.didRead(at: time(1))
        state.close(because: nil)
        #expect(state.rejection?.code == .malformedMessage)
        #expect(state.lose(attempt()) == "malformedMessage")
    }

    @Test func anEarlyResponseEndsTheExchangeUnlessItsUploadGoesOn() {
        let cases: [(MultiplexStateMachine.StreamState, Bool, Bool)] = [
            (.open, false, true), (.open, true, false), (.halfClosedLocal, false, false),
        ]
        for (start, isUploading, ends) in cases {
            var stream = start
            #expect(stream.responseEnded(isUploading: isUploading) == ends)
            #expect(
                MultiplexStateMachine().streamDidClose(stream, errorCode: Code.cancel, attempt: attempt()).name
                    == "succeed"
            )
        }
    }

    @Test func anOversizedFieldMovesWhatIsSafeToResend() {
        var state = MultiplexStateMachine()
        state.found(.oversizedField(streamID: 1, isAwaited: true))
        #expect([attempt(), attempt(isSafe: false)].map(state.lose) == ["fallBack", "headersTooLarge"])
        let neighbours = [
            attempt(stream: 3), attempt(stream: 3, isSafe: false), attempt(stream: 3) { $0.hasBeenResent = true },
        ]
        #expect(neighbours.map(state.lose) == ["resend", "interrupt", "fallBack"])
    }

    /// Events come in any order, and a record that is kept apart from the machine says what must hold.
    @Test(arguments: [1, 2, 3] as [UInt64]) func everyStreamEndsSafelyAndOnlyASoundConnectionIsOffered(seed: UInt64) {
        var random = SeededGenerator(seed: seed)
        func pick(_ count: Int) -> Int { Int.random(in: 0..<count, using: &random) }
        func check(
            _ outcome: MultiplexStateMachine.Outcome, _ stream: (MultiplexStateMachine.StreamState, Attempt),
            refused: Bool
        ) {
            #expect((outcome.name == "succeed") == stream.0.isResponseComplete)
            switch outcome {
            case .resend(true): #expect(refused && stream.1.canBeResentIfIgnored)
            case .fallBack(_, true), .refuse: #expect(refused && !stream.1.hasResponse)
            case .resend(false), .fallBack(_, false): #expect(stream.1.canBeResent)
            default: break
            }
        }
        var reuses = 0
        for _ in 0..<500 {
            var state = MultiplexStateMachine(hasSettings: false)
            var streams: [(MultiplexStateMachine.StreamState, Attempt)] = []
            var (started, ended, retirements, isOffered, isSpoiled) = (0, 0, 0, false, false)
            for step in 1...60 {
                switch pick(40) {
                case 0..<12 where isOffered:
                    isOffered = false
                    state.requestWasAssigned()
                    #expect(state.acceptsRequests == !isSpoiled)
                    guard state.acceptsRequests else { break }
                    if state.isReused { reuses += 1 }
                    state.streamDidOpen(at: time(Double(step)))
                    streams.append((.open, attempt(stream: Int32(2 * started + 1), isSafe: pick(2) == 0)))
                    started += 1
                case 12..<16:
                    state.didRead(at: time(Double(step)))
                    state.receivedSettings()
                case 16..<22 where !streams.isEmpty:
                    streams[pick(streams.count)].0.requestEnded()
                case 22..<28 where !streams.isEmpty:
                    let index = pick(streams.count)
                    streams[index].1.hasResponse = true
                    streams[index].1.canBeResent = false
                    streams[index].1.canBeResentIfIgnored = false
                    if pick(3) > 0 { _ = streams[index].0.responseEnded(isUploading: true) }
                case 28..<37 where !streams.isEmpty:
                    let stream = streams.remove(at: pick(streams.count))
                    let code = [Code.refusedStream, Code.http1Required, Code.none, Code.internalError][pick(4)]
                    let isRefused = code == Code.refusedStream || code == Code.http1Required
                    check(
                        state.streamDidClose(stream.0, errorCode: code, attempt: stream.1), stream, refused: isRefused)
                    ended += 1
                case 37:
                    state.receivedGoAway(.init(errorCode: Code.none, lastStreamID: Int32(pick(9))), debugData: [])
                    isSpoiled = true
                case 38:
                    state.found(.oversizedField(streamID: Int32(2 * pick(4) + 1), isAwaited: true))
                default:
                    break
                }
                let action = state.didFlush(
                    isSessionOver: false, streamCount: streams.count, areAllFinished: streams.isEmpty)
                #expect((action != nil) == (state.fault != nil || (isSpoiled && streams.isEmpty)))
                if action != nil { break }
                if state.retire() { retirements += 1 }
                #expect(retirements == (isSpoiled ? 1 : 0))
                guard state.offer(streamCount: streams.count, maximumStreams: 3) else { continue }
                #expect(!isSpoiled && !isOffered && streams.count < (state.hasSettings ? 3 : 1))
                isOffered = true
            }
            state.close(because: nil)
            for stream in streams {
                check(state.connectionDidClose(under: stream.0, attempt: stream.1, error: nil), stream, refused: false)
                ended += 1
            }
            if state.retire() { retirements += 1 }
            #expect(started == ended && retirements == 1)
            #expect(state.offer(streamCount: 0, maximumStreams: 3) == false)
        }
        #expect(reuses > 100)
    }
}
