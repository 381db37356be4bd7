import FerryCore

/// Decides what to ask and when, for as long as somebody wants the answer (RFC 6762 5.2 and 7). It does no I/O.
///
/// It never asks for a unicast answer, which on a shared port could reach another program (RFC 6762 15.1).
struct Querier: Sendable {
    private struct Question: Sendable {
        var due: Uptime
        /// When it is asked out of turn, as an answer is about to expire.
        var refresh: Uptime = .never
        var interval: Duration = .seconds(1)
        var turns: Int = 0
        /// A second after it was last asked.
        var earliest: Uptime = Uptime(nanoseconds: 0)

        var next: Uptime { max(min(due, refresh), earliest) }

        mutating func restart(at time: Uptime) { (due, interval) = (time, .seconds(1)) }

        /// Counting from the real gap keeps each one at least twice the last, also after a late timer.
        mutating func takeTurn(at now: Uptime) {
            let wait: Duration = min(interval + (turns > 0 && now > due ? (now - due) * 2 : .zero), .seconds(3600))
            (due, interval, turns) = (now.after(wait), wait * 2, turns + 1)
        }
    }

    private(set) var cache: RecordCache
    private var jitter: Jitter
    private var links: [Link] = []
    private var questions: [DNSKey: Question] = [:]
    private var questionsDue: Uptime = .never
    private var changes: Set<DNSKey> = []

    init(jitter: Jitter = Jitter(), cache: RecordCache = RecordCache()) { (self.jitter, self.cache) = (jitter, cache) }

    /// When to call `advance`.
    var deadline: Uptime { min(questionsDue, cache.deadline) }

    /// Whether a question has had a second to be answered.
    func hasWaited(for key: DNSKey) -> Bool { questions[key].map { $0.turns > 1 } ?? false }

    /// The keys for which the cache or `hasWaited` may say something new.
    mutating func takeChanges() -> Set<DNSKey> {
        defer { changes = [] }
        return changes.union(cache.takeChanges())
    }

    mutating func start(asking keys: [DNSKey], now: Uptime) {
        // Many hosts may start to browse at one moment. Other questions follow from an answer or a user.
        let delayed: Uptime = now.after(jitter.milliseconds(20...50))
        for key in keys where questions[key] == nil {
            questions[key] = Question(due: key.type == .ptr ? delayed : now)
            reschedule(key) { _ in }
        }
    }

    mutating func stop(asking keys: [DNSKey]) {
        for key in keys { questions[key] = nil }
    }

    mutating func doubt(_ key: DNSKey, now: Uptime) { cache.doubt(key, now: now) }

    mutating func setLinks(_ new: [Link], now: Uptime) {
        let hasGrown: Bool = new.contains { link in
            !links.contains { $0.index == link.index && $0.families.isSuperset(of: link.families) }
        }
        links = new
        cache.keep(links: Set(new.map(\.index)))
        noteLosses(now: now)
        guard hasGrown else { return }
        let start: Uptime = now.after(jitter.milliseconds(20...120))
        for key in questions.keys { reschedule(key) { $0.restart(at: start) } }
    }

    mutating func receive(_ arrival: Arrival, now: Uptime) {
        let message: DNSMessage = arrival.message
        guard message.flags.contains(.response) else { return overhear(arrival, now: now) }
        cache.insert(
            message.answers + message.additionals, link: arrival.link.index, spread: jitter.number(in: 0...20),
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
                let isSettled: Bool = isSettled(key, turns: question.turns)
                if question.refresh <= now || !isSettled {
                    asked.append(key)
                    (question.refresh, question.earliest) = (.never, now.after(.seconds(1)))
                }
                if question.due <= now {
                    if isSettled { question.due = .never } else { question.takeTurn(at: now) }
                    if question.turns == 2 { changes.insert(key) }
                }
                questions[key] = question
            }
            questionsDue = min(questionsDue, question.next)
        }
        return links.flatMap { queries(for: asked, on: $0, now: now) }
    }

    /// Whether asking on would be of no use. There may always be more pointers.
    private func isSettled(_ key: DNSKey, turns: Int) -> Bool {
        guard key.type != .ptr else { return false }
        guard cache[key].isEmpty else { return true }
        // Many hosts have one family only, and do not say so.
        guard key.type == .a || key.type == .aaaa, turns >= 3 else { return false }
        return !cache[DNSKey(key.name, key.type == .a ? .aaaa : .a)].isEmpty
    }

    /// Takes up again the questions that had been settled by records which have now gone.
    private mutating func noteLosses(now: Uptime) {
        changes.formUnion(cache.takeChanges())
        for (key, question) in questions where question.due == .never && !isSettled(key, turns: question.turns) {
            // After a goodbye, whoever wanted it is about to stop.
            reschedule(key) { $0.restart(at: now.after(.milliseconds(50))) }
        }
    }

    /// Another host's question stands for ours, if it draws every answer that ours would (RFC 6762 7.3).
    private mutating func overhear(_ arrival: Arrival, now: Uptime) {
        let message: DNSMessage = arrival.message
        guard links.count == 1, arrival.target == nil, arrival.source.port == Link.port,
            !message.flags.contains(.truncated)
        else { return }
        for heard in message.questions where !heard.wantsUnicast {
            guard let ours = questions[heard.key], ours.turns > 1, ours.due <= now.after(ours.interval / 8),
                Set(cache.knownAnswers(to: heard.key, link: arrival.link.index, now: now))
                    .isSuperset(of: message.answers.filter { $0.key == heard.key })
            else { continue }
            reschedule(heard.key) { $0.takeTurn(at: now) }
        }
    }

    private mutating func reschedule(_ key: DNSKey, _ change: (inout Question) -> Void) {
        guard var question = questions[key] else { return }
        change(&question)
        questions[key] = question
        questionsDue = min(questionsDue, question.next)
    }

    private func queries(for keys: [DNSKey], on link: Link, now: Uptime) -> [Departure] {
        var plain: Packer = Packer(size: link.packetSize)
        var trains: [DNSMessage] = []
        for key in keys {
            let question: DNSMessage = DNSMessage(questions: [DNSQuestion(key: key)])
            let known: [DNSRecord] = cache.knownAnswers(to: key, link: link.index, now: now)
            var train: Packer = Packer(size: link.packetSize, flags: .truncated)
            train.add(question)
            for record in known { train.add(DNSMessage(answers: [record])) }
            // Known answers that overflow follow in packets of their own (RFC 6762 7.2).
            var messages: [DNSMessage] = train.messages
            messages[messages.count - 1].flags = []
            if messages.count == 1 { plain.add(messages[0]) } else { trains += messages }
        }
        return (plain.messages + trains).map { Departure(message: $0, link: link.index) }
    }
}
