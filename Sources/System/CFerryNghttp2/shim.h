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

// From 1.67 on, a connection ends when its peer sends too many frames that nghttp2 finds suspicious. The function is
// linked weakly, since a program may run with a newer library than it was built with.
extern void nghttp2_option_set_glitch_rate_limit(nghttp2_option *option, uint64_t burst, uint64_t rate)
    __attribute__((weak));

static inline void ferry_allow_glitches(nghttp2_option *option, uint64_t burst, uint64_t per_second) {
    if (nghttp2_option_set_glitch_rate_limit) nghttp2_option_set_glitch_rate_limit(option, burst, per_second);
}
