// ngtcp2 on OpenSSL, with functions in place of the macros that Swift cannot import.

// With the system's socket headers, Swift would take their types for this module's. ngtcp2's own have Linux's layout.
#define NGTCP2_USE_GENERIC_SOCKADDR
#define NGTCP2_AF_INET 2
#define NGTCP2_AF_INET6 10
#include <ngtcp2/ngtcp2_crypto.h>
#include <ngtcp2/ngtcp2_crypto_ossl.h>
#include <openssl/rand.h>

// Older versions cannot continue a handshake that has paused for the server's certificate to be checked.
#if NGTCP2_VERSION_NUM < 0x011600
#error "Ferry's HTTP3 trait needs ngtcp2 1.22 or later"
#endif

static inline void ferry_quic_fill_random(uint8_t *bytes, size_t count, const ngtcp2_rand_ctx *context) {
    RAND_bytes(bytes, (int)count);
}

static inline int ferry_quic_make_id(ngtcp2_conn *connection, ngtcp2_cid *id, uint8_t *token, size_t count, void *owner) {
    id->datalen = count;
    int is_random = RAND_bytes(id->data, (int)count) == 1 && RAND_bytes(token, NGTCP2_STATELESS_RESET_TOKENLEN) == 1;
    return is_random ? 0 : NGTCP2_ERR_CALLBACK_FAILURE;
}

static inline ngtcp2_conn *ferry_quic_connection_of(ngtcp2_crypto_conn_ref *reference) { return reference->user_data; }

// ngtcp2 takes a handshake that has paused at the server's certificate for one that has failed.
static inline int ferry_quic_receive_handshake(
    ngtcp2_conn *connection, ngtcp2_encryption_level level, uint64_t offset, const uint8_t *bytes, size_t count, void *owner) {
    int result = ngtcp2_crypto_recv_crypto_data_cb(connection, level, offset, bytes, count, owner);
    SSL *tls = ngtcp2_crypto_ossl_ctx_get_ssl(ngtcp2_conn_get_tls_native_handle(connection));
    return result == NGTCP2_ERR_CRYPTO && SSL_want_retry_verify(tls) ? 0 : result;
}

// Adds the cryptography to `callbacks`. There is none for a server's preferred address, so packets go only to the
// address that was dialled. `reference` must live until `ferry_quic_free`. Returns NULL on failure.
static inline ngtcp2_conn *ferry_quic_client_new(
    const ngtcp2_path *path, ngtcp2_callbacks callbacks, SSL *tls, ngtcp2_crypto_conn_ref *reference,
    uint64_t stream_window, ngtcp2_tstamp now, void *owner) {
    callbacks.client_initial = ngtcp2_crypto_client_initial_cb;
    callbacks.recv_crypto_data = ferry_quic_receive_handshake;
    callbacks.encrypt = ngtcp2_crypto_encrypt_cb;
    callbacks.decrypt = ngtcp2_crypto_decrypt_cb;
    callbacks.hp_mask = ngtcp2_crypto_hp_mask_cb;
    callbacks.recv_retry = ngtcp2_crypto_recv_retry_cb;
    callbacks.update_key = ngtcp2_crypto_update_key_cb;
    callbacks.delete_crypto_aead_ctx = ngtcp2_crypto_delete_crypto_aead_ctx_cb;
    callbacks.delete_crypto_cipher_ctx = ngtcp2_crypto_delete_crypto_cipher_ctx_cb;
    callbacks.get_path_challenge_data = ngtcp2_crypto_get_path_challenge_data_cb;
    callbacks.version_negotiation = ngtcp2_crypto_version_negotiation_cb;
    callbacks.rand = ferry_quic_fill_random;
    callbacks.get_new_connection_id = ferry_quic_make_id;

    ngtcp2_settings settings;
    ngtcp2_settings_default(&settings);
    settings.initial_ts = now;
    // Each packet in flight for a cancelled stream counts as a glitch, and one download can have thousands.
    settings.glitch_ratelim_burst = settings.glitch_ratelim_rate = 1 << 24;

    ngtcp2_transport_params parameters;
    ngtcp2_transport_params_default(&parameters);
    parameters.initial_max_stream_data_bidi_local = parameters.initial_max_stream_data_uni = stream_window;
    // The streams' windows bound memory. A tight one here would let one slow reader stall the others.
    parameters.initial_max_data = 1 << 30;
    parameters.initial_max_streams_uni = 16;
    parameters.active_connection_id_limit = 4;

    ngtcp2_cid destination = {.datalen = 16}, source = {.datalen = 8};
    ngtcp2_conn *connection = NULL;
    ngtcp2_crypto_ossl_ctx *crypto = NULL;
    if (RAND_bytes(destination.data, 16) != 1 || RAND_bytes(source.data, 8) != 1 ||
        SSL_set_min_proto_version(tls, TLS1_3_VERSION) != 1 || ngtcp2_crypto_ossl_configure_client_session(tls) != 0 ||
        ngtcp2_crypto_ossl_ctx_new(&crypto, tls) != 0) {
        return NULL;
    }
    if (ngtcp2_conn_client_new(
            &connection, &destination, &source, path, NGTCP2_PROTO_VER_V1, &callbacks, &settings, &parameters, NULL,
            owner) != 0) {
        ngtcp2_crypto_ossl_ctx_del(crypto);
        return NULL;
    }
    ngtcp2_conn_set_tls_native_handle(connection, crypto);
    *reference = (ngtcp2_crypto_conn_ref){.get_conn = ferry_quic_connection_of, .user_data = connection};
    SSL_set_app_data(tls, reference);
    return connection;
}

static inline void ferry_quic_free(ngtcp2_conn *connection) {
    ngtcp2_crypto_ossl_ctx *crypto = ngtcp2_conn_get_tls_native_handle(connection);
    SSL *tls = ngtcp2_crypto_ossl_ctx_get_ssl(crypto);
    SSL_set_app_data(tls, NULL);
    // QUIC has no close_notify, without which OpenSSL would not resume the session.
    SSL_set_shutdown(tls, SSL_SENT_SHUTDOWN);
    ngtcp2_conn_del(connection);
    ngtcp2_crypto_ossl_ctx_del(crypto);
}
