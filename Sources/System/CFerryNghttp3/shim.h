#include <nghttp3/nghttp3.h>

// QPACK's dynamic table stays off for responses, so that no stream ever waits for another to be decoded.
static inline int ferry_http3_client_new(
    nghttp3_conn **connection, const nghttp3_callbacks *callbacks, uint64_t maximum_header_bytes, void *owner) {
    nghttp3_settings settings;
    nghttp3_settings_default(&settings);
    settings.max_field_section_size = maximum_header_bytes;
    settings.qpack_max_dtable_capacity = 0;
    settings.qpack_blocked_streams = 0;
    return nghttp3_conn_client_new(connection, callbacks, &settings, NULL, owner);
}
