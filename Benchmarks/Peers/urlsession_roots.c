// URLSession on Linux has no setting for a private root. Linked into its benchmark client, this names one on each
// libcurl handle that Foundation makes, so that certificates are still verified and the system's roots stay untouched.
#define _GNU_SOURCE
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>

CURL *curl_easy_init(void) {
    static CURL *(*original)(void);
    static const char *roots;
    if (!original) {
        roots = getenv("BENCHMARK_ROOTS");
        original = dlsym(RTLD_NEXT, "curl_easy_init");
    }
    CURL *easy = original();
    if (easy && roots) curl_easy_setopt(easy, CURLOPT_CAINFO, roots);
    return easy;
}
