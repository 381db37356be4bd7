CREATE TABLE public.chatcave_schema (
    version bigint NOT NULL
);
CREATE TABLE public.chatters (
    id bigint NOT NULL,
    name text NOT NULL,
    folded_name text NOT NULL,
    password_hash text NOT NULL,
    sign_out_revision bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.clock (
    revision bigint NOT NULL
);
CREATE TABLE public.devices (
    token text NOT NULL,
    chatter bigint NOT NULL,
    registered bigint NOT NULL
);
CREATE TABLE public.members (
    room bigint NOT NULL,
    chatter bigint NOT NULL
);
CREATE TABLE public.messages (
    room bigint NOT NULL,
    id bigint NOT NULL,
    type text NOT NULL,
    author bigint NOT NULL,
    text text NOT NULL,
    "time" bigint NOT NULL,
    idempotency_key text
);
CREATE TABLE public.presence (
    room bigint NOT NULL,
    chatter bigint NOT NULL,
    server bigint NOT NULL
);
CREATE TABLE public.rooms (
    id bigint NOT NULL,
    name text,
    folded_name text,
    creator bigint NOT NULL,
    idempotency_key text,
    last_message bigint DEFAULT 0 NOT NULL,
    revision bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.servers (
    id bigint NOT NULL,
    expiry bigint NOT NULL
);
CREATE TABLE public.sessions (
    token_hash text NOT NULL,
    chatter bigint NOT NULL,
    expiry bigint NOT NULL
);
INSERT INTO public.chatcave_schema VALUES (1);
INSERT INTO public.chatters VALUES (1, 'Ada', 'ada', '$argon2id$v=19$m=8,t=1,p=1$fDgB9kXho0R4pTThGFbtSQ$u/xJrmbw/eqQmqTULkj9tsv99XWNM+IxrsOhzZlP3JA', 0);
INSERT INTO public.chatters VALUES (2, 'Zoë', 'zoë', '$argon2id$v=19$m=8,t=1,p=1$UclzRnEj3EihzoPk5V/fxg$KVhrCTqbShnwbtFp/nbdzwXRxXPJ8HUSprPx3WDGdTk', 0);
INSERT INTO public.chatters VALUES (3, 'Bo', 'bo', '$argon2id$v=19$m=8,t=1,p=1$Nf97bxFFETn+BwaE2zBc/A$J9PcDcYCFdKMH9TYSTUNEsxlmSo1hTzMqLtwXZR8/Ic', 13);
INSERT INTO public.clock VALUES (15);
INSERT INTO public.devices VALUES ('ab01', 1, 1798229485540);
INSERT INTO public.members VALUES (1, 1);
INSERT INTO public.members VALUES (1, 2);
INSERT INTO public.messages VALUES (1, 1, 'join', 1, 'Ada joined the room', 1798229485317, NULL);
INSERT INTO public.messages VALUES (1, 2, 'join', 2, 'Zoë joined the room', 1798229485373, NULL);
INSERT INTO public.messages VALUES (1, 3, 'chat', 2, 'Hello, ''cave'' ☃', 1798229485392, 'first');
INSERT INTO public.messages VALUES (1, 4, 'join', 3, 'Bo joined the room', 1798229485415, NULL);
INSERT INTO public.messages VALUES (1, 5, 'leave', 3, 'Bo left the room', 1798229485439, NULL);
INSERT INTO public.rooms VALUES (1, 'Lobby', 'lobby', 1, 'first', 5, 9);
INSERT INTO public.rooms VALUES (2, NULL, NULL, 3, NULL, 0, 11);
INSERT INTO public.sessions VALUES ('69e062ef48785a1b76c7640e6ee171428575c2c1999b29edc613cc4c938606de', 1, 1800821485220);
INSERT INTO public.sessions VALUES ('c70a588af7611fbc2aa5a639976f6082b1352721ad1f532c4dc319f8ddb1a18c', 2, 1800821485259);
INSERT INTO public.sessions VALUES ('dab54208ed97c8d2d995721a543d736c0e8ce3002ade8e0617b75a79ed489d40', 3, 1800821485291);
ALTER TABLE ONLY public.chatters
    ADD CONSTRAINT chatters_folded_name_key UNIQUE (folded_name);
ALTER TABLE ONLY public.chatters
    ADD CONSTRAINT chatters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_pkey PRIMARY KEY (token);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (room, chatter);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (room, id);
ALTER TABLE ONLY public.presence
    ADD CONSTRAINT presence_pkey PRIMARY KEY (room, chatter, server);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_folded_name_key UNIQUE (folded_name);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (token_hash);
CREATE INDEX chatters_by_sign_out ON public.chatters USING btree (sign_out_revision);
CREATE INDEX devices_by_chatter ON public.devices USING btree (chatter, registered);
CREATE UNIQUE INDEX messages_by_key ON public.messages USING btree (room, author, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX rooms_by_revision ON public.rooms USING btree (revision);
CREATE INDEX sessions_by_chatter ON public.sessions USING btree (chatter, expiry);
ALTER TABLE ONLY public.devices
    ADD CONSTRAINT devices_chatter_fkey FOREIGN KEY (chatter) REFERENCES public.chatters(id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_chatter_fkey FOREIGN KEY (chatter) REFERENCES public.chatters(id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_room_fkey FOREIGN KEY (room) REFERENCES public.rooms(id);
ALTER TABLE ONLY public.presence
    ADD CONSTRAINT presence_server_fkey FOREIGN KEY (server) REFERENCES public.servers(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_creator_fkey FOREIGN KEY (creator) REFERENCES public.chatters(id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_chatter_fkey FOREIGN KEY (chatter) REFERENCES public.chatters(id);
