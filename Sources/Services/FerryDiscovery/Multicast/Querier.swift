import FerryCore

/// Decides which queries to send and when, for as long as a caller wants the answer (RFC 6762 5.2 and 7). It does no
/// I/O.
struct Querier: Sendable {
    private struct Question: Sendable {
        var due: Uptime
        /// When it is asked ahead of schedule, as an answer is about to expire.
        var refresh: Uptime = .never
        var interval: Duration = .seconds(1)
        var rounds: Int = 0
        /// A second after it was last asked.
        var earliest = Uptime(nanoseconds: 0)
        /// The address families (true for IPv6) in which other hosts have asked the same question in this round.
        var overheard: Set<Bool> = []

        var next: Uptime { max(min(due, refresh), earliest) }

        mutating func restart(at time: Uptime) {
            due = time
            interval = .seconds(1)
        }

        /// Uses the actual elapsed time, so that each interval is at least twice the last even after a late timer.
        mutating func advanceRound(at now: Uptime) {
            let wait: Duration = min(interval + (rounds > 0 && now > due ? (now - due) * 2 : .zero), .seconds(3600))
            due = now.after(wait)
            interval = wait * 2
            rounds = rounds + 1
            overheard = []
        }
    }

    /// How long after `askForUnicast` an answer may come by unicast.
    static let unicastSpan: Duration = .seconds(3)

    private(set) var cache: RecordCache
    private var jitter: Jitter
    private var links: [Link] = []
    private var questions: [DNSKey: Question] = [:]
    private var questionsDue: Uptime = .never
    private var changes: Set<DNSKey> = []
    private var asksForUnicastUntil = Uptime(nanoseconds: 0)
    private var takesUnicastUntil = Uptime(nanoseconds: 0)

    init(jitter: Jitter = Jitter(), cache: RecordCache = RecordCache()) {
        self.jitter = jitter
        self.cache = cache
    }

    /// When to call `advance`.
    var deadline: Uptime { min(questionsDue, cache.deadline) }

    /// Whether a question has had a second to be answered.
    func hasWaited(for key: DNSKey) -> Bool { questions[key].map { $0.rounds > 1 } ?? false }

    /// The keys for which the cache or `hasWaited` may say something new.
    mutating func takeChanges() -> Set<DNSKey> {
        defer { changes = [] }
        return changes.union(cache.takeChanges())
    }

    /// Requests unicast answers to the first queries on a new link (RFC 6762 5.4). Unlike a multicast answer, a unicast
    /// one is not withheld because the record was multicast just before we started listening.
    mutating func askForUnicast(now: Uptime) { asksForUnicastUntil = now.after(.seconds(1)) }

    /// Asks at once. The random delay of RFC 6762 5.2 is kept for a new link, which many hosts may see at one moment.
    mutating func start(asking keys: [DNSKey], now: Uptime) {
        for key in keys where questions[key] == nil {
            questions[key] = Question(due: now)
            reschedule(key) { _ in }
        }
    }

    mutating func stop(asking keys: [DNSKey]) {
        for key in keys { questions[key] = nil }
    }

    mutating func doubt(_ key: DNSKey, now: Uptime) { cache.doubt(key, now: now) }

    /// Returns whether there is a new link, or a new family on one.
    @discardableResult
    mutating func setLinks(_ new: [Link], now: Uptime) -> Bool {
        let hasGrown: Bool = new.contains { link in
            !links.contains { $0.index == link.index && $0.families.isSuperset(of: link.families) }
        }
        links = new
        cache.keep(links: Set(new.map(\.index)))
        noteLosses(now: now)
        if hasGrown { restartQuestions(now: now) }
        return hasGrown
    }

    /// The clock stood still during a sleep, so the cache keeps only what is confirmed again (RFC 6762 10.3).
    mutating func wake(now: Uptime) {
        cache.doubtAll(now: now)
        restartQuestions(now: now)
    }

    mutating func receive(_ arrival: Arrival, now: Uptime) {
        let message: DNSMessage = arrival.message
        guard message.flags.contains(.response) else { return overhear(arrival, now: now) }
        // Decide by time alone, because the later packets of a long answer hold only additional records.
        guard !arrival.isPlain || now < takesUnicastUntil else { return }
        cache.insert(
            message.records, on: arrival.side, spread: jitter.number(in: 0...20),
            now: now
        ) { [questions] in questions[$0] != nil }
    }

    mutating func advance(to now: Uptime) -> [Departure] {
        if cache.deadline <= now {
            for key in cache.advance(to: now) { reschedule(key) { $0.refresh = now } }
            noteLosses(now: now)
        }
        guard questionsDue <= now else { return [] }
        var asked: [DNSKey] = []
        questionsDue = .never
        for (key, var question) in questions {
            if question.next <= now {
                let isSettled: Bool = isSettled(key, rounds: question.rounds)
                if question.refresh <= now || !isSettled {
                    asked.append(key)
                    question.refresh = .never
                    question.earliest = now.after(.seconds(1))
                }
                if question.due <= now {
                    if isSettled { question.due = .never } else { question.advanceRound(at: now) }
                    if question.rounds == 2 { changes.insert(key) }
                }
                questions[key] = question
            }
            questionsDue = min(questionsDue, question.next)
        }
        let wantsUnicast: Bool = now < asksForUnicastUntil
        if wantsUnicast, !asked.isEmpty { takesUnicastUntil = now.after(.seconds(2)) }
        let batch: [DNSQuestion] = asked.map { DNSQuestion(key: $0, wantsUnicast: wantsUnicast) }
        return links.flatMap { queries(for: batch, on: $0, now: now) }
    }

    private mutating func restartQuestions(now: Uptime) {
        let start: Uptime = now.after(jitter.milliseconds(20...120))
        for key in questions.keys { reschedule(key) { $0.restart(at: start) } }
    }

    /// Whether further queries would be useless. More PTR records can always appear, and a CNAME arrives unrequested.
    private func isSettled(_ key: DNSKey, rounds: Int) -> Bool {
        guard key.type != .ptr else { return false }
        guard key.type != .cname, cache[key].isEmpty, cache[DNSKey(key.name, .cname)].isEmpty else { return true }
        // Many hosts have one family only, and do not say so.
        guard key.type == .a || key.type == .aaaa, rounds >= 3 else { return false }
        return !cache[DNSKey(key.name, key.type == .a ? .aaaa : .a)].isEmpty
    }

    /// Restarts the queries whose answers have left the cache.
    private mutating func noteLosses(now: Uptime) {
        changes.formUnion(cache.takeChanges())
        for (key, question) in questions where question.due == .never && !isSettled(key, rounds: question.rounds) {
            // Wait briefly, because after a goodbye the caller is about to stop asking.
            reschedule(key) { $0.restart(at: now.after(.milliseconds(50))) }
        }
    }

    /// Processes other hosts' queries, whose answers we will receive too.
    private mutating func overhear(_ arrival: Arrival, now: Uptime) {
        let message: DNSMessage = arrival.message
        guard !arrival.isPlain, !message.flags.contains(.truncated) else { return }
        let known = Set<DNSRecord>(message.answers)
        let isFromElsewhere: Bool = !links.contains { $0.holds(arrival.source.address) }
        for heard in Set(message.questions) where !heard.wantsUnicast {
            if isFromElsewhere {
                cache.noteQuestion(
                    heard.key, known: known, on: arrival.side, spread: jitter.number(in: 0...20), now: now)
            }
            // Their query replaces ours if, in every address family, it gets every answer that ours would
            // (RFC 6762 7.3).
            guard links.count == 1, let ours = questions[heard.key], ours.rounds > 1,
                ours.due <= now.after(ours.interval / 8),
                Set(cache.knownAnswers(to: heard.key, link: arrival.link.index, now: now))
                    .isSuperset(of: known.filter { $0.key == heard.key })
            else { continue }
            reschedule(heard.key) {
                $0.overheard.insert(arrival.side.isIPv6)
                if $0.overheard == arrival.link.families { $0.advanceRound(at: now) }
            }
        }
    }

    private mutating func reschedule(_ key: DNSKey, _ change: (inout Question) -> Void) {
        guard var question = questions[key] else { return }
        change(&question)
        questions[key] = question
        questionsDue = min(questionsDue, question.next)
    }

    private func queries(for batch: [DNSQuestion], on link: Link, now: Uptime) -> [Departure] {
        var plain = Packer(size: link.packetSize)
        var trains: [DNSMessage] = []
        for question in batch {
            let known: [DNSRecord] = cache.knownAnswers(to: question.key, link: link.index, now: now)
            var train = Packer(size: link.packetSize, flags: .truncated)
            train.add(DNSMessage(questions: [question]))
            for record in known { train.add(DNSMessage(answers: [record])) }
            // Known answers that overflow follow in packets of their own (RFC 6762 7.2).
            var messages: [DNSMessage] = train.messages
            messages[messages.count - 1].flags = []
            if messages.count == 1 { plain.add(messages[0]) } else { trains += messages }
        }
        return (plain.messages + trains).map { Departure(message: $0, link: link.index) }
    }
}
