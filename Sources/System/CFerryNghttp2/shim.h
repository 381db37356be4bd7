#include <nghttp2/nghttp2.h>

// Real servers pad header values with spaces, which nghttp2 refuses from 1.49 on unless it is told otherwise.
static inline void ferry_allow_padded_values(nghttp2_option *option) {
#if NGHTTP2_VERSION_NUM >= 0x013200
    nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(option, 1);
#endif
}

// From 1.61 on, and in distributions' patched older versions, a header block may have only nine frames by default.
// No version number tells whether the function exists, so it is linked weakly.
extern void nghttp2_option_set_max_continuations(nghttp2_option *option, size_t count) __attribute__((weak));

static inline void ferry_allow_continuations(nghttp2_option *option, size_t count) {
    if (nghttp2_option_set_max_continuations) nghttp2_option_set_max_continuations(option, count);
}
