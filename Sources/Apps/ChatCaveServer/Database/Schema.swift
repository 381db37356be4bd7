/// The tables, in all their versions.
enum Schema {
    /// The script at index N takes a database from version N to N + 1, and `Migration` then fills in what it added.
    /// One that has been released is never changed.
    static func migrations(in dialect: SQLDialect) -> [String] { [version1(dialect), version2(dialect)] }

    private static func version1(_ dialect: SQLDialect) -> String {
        """
        CREATE TABLE clock (revision BIGINT NOT NULL);
        INSERT INTO clock VALUES (0);

        CREATE TABLE chatters (
            id BIGINT PRIMARY KEY, name TEXT NOT NULL, folded_name TEXT NOT NULL UNIQUE,
            password_hash TEXT NOT NULL, sign_out_revision BIGINT NOT NULL DEFAULT 0
        ) \(dialect.clustered);
        CREATE INDEX chatters_by_sign_out ON chatters (sign_out_revision);

        CREATE TABLE sessions (
            token_hash TEXT PRIMARY KEY, chatter BIGINT NOT NULL REFERENCES chatters, expiry BIGINT NOT NULL
        ) \(dialect.clustered);
        CREATE INDEX sessions_by_chatter ON sessions (chatter, expiry);

        -- A deleted room keeps its row, without a name, so that every server learns of it.
        CREATE TABLE rooms (
            id BIGINT PRIMARY KEY, name TEXT, folded_name TEXT UNIQUE,
            creator BIGINT NOT NULL REFERENCES chatters, idempotency_key TEXT,
            last_message BIGINT NOT NULL DEFAULT 0, revision BIGINT NOT NULL DEFAULT 0
        ) \(dialect.clustered);
        CREATE INDEX rooms_by_revision ON rooms (revision);

        CREATE TABLE members (
            room BIGINT NOT NULL REFERENCES rooms, chatter BIGINT NOT NULL REFERENCES chatters,
            PRIMARY KEY (room, chatter)
        ) \(dialect.clustered);

        CREATE TABLE messages (
            room BIGINT NOT NULL, id BIGINT NOT NULL, type TEXT NOT NULL, author BIGINT NOT NULL,
            text TEXT NOT NULL, time BIGINT NOT NULL, idempotency_key TEXT,
            PRIMARY KEY (room, id)
        ) \(dialect.clustered);
        CREATE UNIQUE INDEX messages_by_key ON messages (room, author, idempotency_key)
            WHERE idempotency_key IS NOT NULL;

        CREATE TABLE devices (
            token TEXT PRIMARY KEY, chatter BIGINT NOT NULL REFERENCES chatters, registered BIGINT NOT NULL
        ) \(dialect.clustered);
        CREATE INDEX devices_by_chatter ON devices (chatter, registered);

        -- Who is listening to which room on which server, so that they are sent no notification.
        CREATE TABLE servers (id BIGINT PRIMARY KEY, expiry BIGINT NOT NULL) \(dialect.clustered);
        CREATE TABLE presence (
            room BIGINT NOT NULL, chatter BIGINT NOT NULL,
            server BIGINT NOT NULL REFERENCES servers ON DELETE CASCADE,
            PRIMARY KEY (room, chatter, server)
        ) \(dialect.clustered);
        """
    }

    private static func version2(_ dialect: SQLDialect) -> String {
        """
        ALTER TABLE clock ADD COLUMN last_event BIGINT NOT NULL DEFAULT 0;
        ALTER TABLE clock ADD COLUMN last_search_id BIGINT NOT NULL DEFAULT 0;

        -- The key is not unique, since version 1 accepted names that have the same one. A removed account keeps its
        -- row, so that its messages keep their author and nobody else can take the name.
        ALTER TABLE chatters ADD COLUMN name_key TEXT NOT NULL DEFAULT '';
        ALTER TABLE chatters ADD COLUMN is_admin BIGINT NOT NULL DEFAULT 0;
        ALTER TABLE chatters ADD COLUMN is_removed BIGINT NOT NULL DEFAULT 0;
        ALTER TABLE chatters ADD COLUMN posts_refilled BIGINT NOT NULL DEFAULT 0;
        CREATE INDEX chatters_by_name_key ON chatters (name_key);

        -- Only a public room has a folded_name. A direct room is between its creator and its peer.
        ALTER TABLE rooms ADD COLUMN is_private BIGINT NOT NULL DEFAULT 0;
        ALTER TABLE rooms ADD COLUMN peer BIGINT;
        CREATE UNIQUE INDEX direct_rooms ON rooms (creator, peer) WHERE peer IS NOT NULL AND name IS NOT NULL;
        CREATE INDEX rooms_to_purge ON rooms (id) WHERE name IS NULL AND last_message > 0;

        ALTER TABLE members ADD COLUMN last_read BIGINT NOT NULL DEFAULT 0;
        ALTER TABLE members ADD COLUMN first_event BIGINT NOT NULL DEFAULT 0;
        UPDATE members SET last_read = (SELECT last_message FROM rooms WHERE id = room);
        CREATE INDEX members_by_chatter ON members (chatter, room);

        -- A deleted message has an empty text. search_id orders the chat messages of all rooms by age.
        ALTER TABLE messages ADD COLUMN search_id BIGINT;
        ALTER TABLE messages ADD COLUMN mentioned TEXT;
        UPDATE messages SET search_id = numbered.place FROM (
            SELECT room, id, row_number() OVER (ORDER BY time, room, id) AS place FROM messages WHERE type = 'chat'
        ) AS numbered WHERE messages.room = numbered.room AND messages.id = numbered.id;
        UPDATE clock SET last_search_id = (SELECT count(search_id) FROM messages);
        \(dialect == .sqlite ? sqliteIndex : postgresIndex);

        -- How many chat messages each author has in each block of 256 ids. Author 0 stands for all of them.
        CREATE TABLE tallies (
            room BIGINT NOT NULL, author BIGINT NOT NULL, block BIGINT NOT NULL, total BIGINT NOT NULL,
            PRIMARY KEY (room, author, block)
        ) \(dialect.clustered);
        INSERT INTO tallies SELECT room, author, id / 256, count(*) FROM messages
            WHERE type = 'chat' AND room IN (SELECT id FROM rooms WHERE name IS NOT NULL) GROUP BY 1, 2, 3;
        INSERT INTO tallies SELECT room, 0, block, sum(total) FROM tallies GROUP BY room, block;

        CREATE TABLE mentions (
            room BIGINT NOT NULL, chatter BIGINT NOT NULL, message BIGINT NOT NULL,
            PRIMARY KEY (room, chatter, message)
        ) \(dialect.clustered);

        -- The latest changes, in one order for all rooms, from which GET /events resumes.
        CREATE TABLE events (
            id BIGINT PRIMARY KEY, stamp BIGINT NOT NULL, kind TEXT NOT NULL, room BIGINT NOT NULL,
            message BIGINT NOT NULL, chatter BIGINT NOT NULL
        ) \(dialect.clustered);

        -- An invitation, or with a chatter a password reset. A code made on the server's host has no issuer.
        CREATE TABLE codes (
            code_hash TEXT PRIMARY KEY, chatter BIGINT REFERENCES chatters, is_admin BIGINT NOT NULL,
            issuer BIGINT REFERENCES chatters, expiry BIGINT NOT NULL
        ) \(dialect.clustered);

        -- Web Push. A subscription that was made with the cookie ends with its session.
        CREATE TABLE subscriptions (
            id TEXT PRIMARY KEY, chatter BIGINT NOT NULL REFERENCES chatters,
            session TEXT REFERENCES sessions ON DELETE CASCADE, json TEXT NOT NULL, registered BIGINT NOT NULL
        ) \(dialect.clustered);
        CREATE INDEX subscriptions_by_chatter ON subscriptions (chatter, registered);
        CREATE INDEX subscriptions_by_session ON subscriptions (session);

        CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) \(dialect.clustered);
        CREATE TABLE health_probe (filler TEXT NOT NULL);
        """
    }

    /// The room is indexed as one more word, so that a search skips other people's rooms inside the index.
    private static let sqliteIndex: String = """
        CREATE VIRTUAL TABLE message_index USING fts5(
            words, room, message UNINDEXED, tokenize = 'ascii', detail = none, columnsize = 0
        )
        """

    /// The key is named `rowid`, as in SQLite, so that the same statements write to both databases. `Migration` adds
    /// the GIN index once the table is filled, which is several times faster.
    private static let postgresIndex: String = """
        CREATE TABLE message_index (
            rowid BIGINT PRIMARY KEY, words TSVECTOR NOT NULL, room BIGINT NOT NULL, message BIGINT NOT NULL
        )
        """
}
