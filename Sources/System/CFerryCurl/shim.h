#if !__has_include(<curl/curl.h>)
#error "FerryFTP needs libcurl's headers. On Debian or Ubuntu, install libcurl4-openssl-dev."
#endif

#include <curl/curl.h>

// For what libcurl takes only from a file. Declared only under _GNU_SOURCE.
extern int ferry_memfd_create(const char *, unsigned int) __asm__("memfd_create");

// Swift cannot call a variadic function. `function` is curl_easy_setopt or curl_easy_getinfo, as dlsym found it.

static inline CURLcode ferry_curl_set_long(void *function, CURL *handle, CURLoption option, long value) {
    return ((CURLcode (*)(CURL *, CURLoption, ...))function)(handle, option, value);
}

static inline CURLcode ferry_curl_set_offset(void *function, CURL *handle, CURLoption option, int64_t value) {
    return ((CURLcode (*)(CURL *, CURLoption, ...))function)(handle, option, (curl_off_t)value);
}

static inline CURLcode ferry_curl_set_pointer(void *function, CURL *handle, CURLoption option, const void *value) {
    return ((CURLcode (*)(CURL *, CURLoption, ...))function)(handle, option, value);
}

// For a CURLINFO_LONG or a CURLINFO_OFF_T. Gives -1 where the value is not known.
static inline int64_t ferry_curl_get_number(void *function, CURL *handle, CURLINFO info) {
    CURLcode (*get)(CURL *, CURLINFO, ...) = (CURLcode (*)(CURL *, CURLINFO, ...))function;
    long number = -1;
    curl_off_t offset = -1;
    if ((info & CURLINFO_TYPEMASK) == CURLINFO_LONG) return get(handle, info, &number) ? -1 : number;
    return get(handle, info, &offset) ? -1 : offset;
}

// These are enums in some versions of libcurl's headers and macros in others, and Swift imports the two differently.
enum {
    ferry_curl_use_ssl_all = CURLUSESSL_ALL,
    ferry_curl_ftp_single_cwd = CURLFTPMETHOD_SINGLECWD,
    ferry_curl_ssh_auth_none = CURLSSH_AUTH_NONE,
    ferry_curl_ssh_auth_key = CURLSSH_AUTH_PUBLICKEY,
    ferry_curl_ssh_auth_password = CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD,
    ferry_curl_tls_minimum_1_2 = CURL_SSLVERSION_TLSv1_2,
    ferry_curl_tls_minimum_1_3 = CURL_SSLVERSION_TLSv1_3,
    ferry_curl_tls_maximum_1_2 = CURL_SSLVERSION_MAX_TLSv1_2,
    ferry_curl_tls_maximum_1_3 = CURL_SSLVERSION_MAX_TLSv1_3,
};

static inline CURLoption ferry_curl_response_timeout_option(void) { return CURLOPT_SERVER_RESPONSE_TIMEOUT; }
