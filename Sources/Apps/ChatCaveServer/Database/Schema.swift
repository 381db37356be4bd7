/// The tables, in all their versions.
enum Schema {
    /// The script at index N takes a database from version N to N + 1. One that has been released is never changed.
    ///
    /// - Parameter clustered: What makes a table keep its rows in the order of its key, where the database can.
    static func migrations(clustered: String) -> [String] {
        [
            """
            CREATE TABLE clock (revision BIGINT NOT NULL);
            INSERT INTO clock VALUES (0);

            CREATE TABLE chatters (
                id BIGINT PRIMARY KEY, name TEXT NOT NULL, folded_name TEXT NOT NULL UNIQUE,
                password_hash TEXT NOT NULL, sign_out_revision BIGINT NOT NULL DEFAULT 0
            ) \(clustered);
            CREATE INDEX chatters_by_sign_out ON chatters (sign_out_revision);

            CREATE TABLE sessions (
                token_hash TEXT PRIMARY KEY, chatter BIGINT NOT NULL REFERENCES chatters, expiry BIGINT NOT NULL
            ) \(clustered);
            CREATE INDEX sessions_by_chatter ON sessions (chatter, expiry);

            -- A deleted room keeps its row, without a name, so that every server learns of it.
            CREATE TABLE rooms (
                id BIGINT PRIMARY KEY, name TEXT, folded_name TEXT UNIQUE,
                creator BIGINT NOT NULL REFERENCES chatters, idempotency_key TEXT,
                last_message BIGINT NOT NULL DEFAULT 0, revision BIGINT NOT NULL DEFAULT 0
            ) \(clustered);
            CREATE INDEX rooms_by_revision ON rooms (revision);

            CREATE TABLE members (
                room BIGINT NOT NULL REFERENCES rooms, chatter BIGINT NOT NULL REFERENCES chatters,
                PRIMARY KEY (room, chatter)
            ) \(clustered);

            CREATE TABLE messages (
                room BIGINT NOT NULL, id BIGINT NOT NULL, type TEXT NOT NULL, author BIGINT NOT NULL,
                text TEXT NOT NULL, time BIGINT NOT NULL, idempotency_key TEXT,
                PRIMARY KEY (room, id)
            ) \(clustered);
            CREATE UNIQUE INDEX messages_by_key ON messages (room, author, idempotency_key)
                WHERE idempotency_key IS NOT NULL;

            CREATE TABLE devices (
                token TEXT PRIMARY KEY, chatter BIGINT NOT NULL REFERENCES chatters, registered BIGINT NOT NULL
            ) \(clustered);
            CREATE INDEX devices_by_chatter ON devices (chatter, registered);

            -- Who is listening to which room on which server, so that they are sent no notification.
            CREATE TABLE servers (id BIGINT PRIMARY KEY, expiry BIGINT NOT NULL) \(clustered);
            CREATE TABLE presence (
                room BIGINT NOT NULL, chatter BIGINT NOT NULL,
                server BIGINT NOT NULL REFERENCES servers ON DELETE CASCADE,
                PRIMARY KEY (room, chatter, server)
            ) \(clustered);
            """
        ]
    }
}
