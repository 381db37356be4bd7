import FerryCore
import FerrySQLite

extension Transaction {
    /// A device belongs to whoever registered it last. Above the limit, the chatter's oldest device is removed.
    func register(device token: String, for chatter: ChatterRecord) throws {
        try database.execute("DELETE FROM devices WHERE token = $1", token)
        try database.execute(
            """
            DELETE FROM devices WHERE chatter = $1 AND token NOT IN (
                SELECT token FROM devices WHERE chatter = $1 ORDER BY registered DESC LIMIT $2
            )
            """, chatter.id, Limits.devicesPerChatter - 1)
        try database.execute(
            "INSERT INTO devices (token, chatter, registered) VALUES ($1, $2, $3)", token, chatter.id, time.milliseconds
        )
    }

    /// Throws the same 404 for another chatter's device as for an unknown one.
    func unregister(device token: String, for chatter: ChatterRecord) throws {
        let sql: String = "DELETE FROM devices WHERE token = $1 AND chatter = $2 RETURNING chatter"
        guard try database.number(sql, token, chatter.id) != nil else {
            throw Problem(404, "You have no device with that token")
        }
    }

    /// A subscription belongs to whoever sent it last. Above the limit, the chatter's oldest subscription is removed.
    func subscribe(id: String, json: String, for caller: Caller) throws {
        try database.execute("DELETE FROM subscriptions WHERE id = $1", id)
        try database.execute(
            """
            DELETE FROM subscriptions WHERE chatter = $1 AND id NOT IN (
                SELECT id FROM subscriptions WHERE chatter = $1 ORDER BY registered DESC LIMIT $2
            )
            """, caller.chatter.id, Limits.subscriptionsPerChatter - 1)
        try database.execute(
            "INSERT INTO subscriptions (id, chatter, session, json, registered) VALUES ($1, $2, $3, $4, $5)",
            id, caller.chatter.id, caller.sessionTokenHash, json, time.milliseconds)
    }

    /// Throws the same 404 for another chatter's subscription as for an unknown one.
    func unsubscribe(id: String, for chatter: ChatterRecord) throws {
        let sql: String = "DELETE FROM subscriptions WHERE id = $1 AND chatter = $2 RETURNING chatter"
        guard try database.number(sql, id, chatter.id) != nil else {
            throw Problem(404, "You have no subscription with that id")
        }
    }

    /// Returns the stored value, which is another server's if that server stored one first.
    func setIfAbsent(_ name: String, to value: String) throws -> String? {
        try database.execute("INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING", name, value)
        return try database.setting(name)
    }
}
