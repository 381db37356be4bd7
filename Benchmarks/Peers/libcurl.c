// The benchmark client on libcurl's multi interface. docs/benchmarks.md gives the command line.
#include <curl/curl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

static const char *url, *roots;
static FILE *destination;
static long long requests, received;
static int poller;
static long timeout_ms = -1;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context) {
    received += count;
    return destination ? fwrite(bytes, size, count, destination) : count;
}

static int on_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *socket_context) {
    struct epoll_event event = {
        .events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
        .data.fd = socket,
    };
    if (what == CURL_POLL_REMOVE) {
        epoll_ctl(poller, EPOLL_CTL_DEL, socket, NULL);
    } else if (epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event) != 0) {
        epoll_ctl(poller, EPOLL_CTL_MOD, socket, &event);
    }
    return 0;
}

static int on_timer(CURLM *multi, long milliseconds, void *context) {
    timeout_ms = milliseconds;
    return 0;
}

static CURL *make_request(void) {
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_CAINFO, roots);
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    if (destination) curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 512 * 1024L);
    return easy;
}

// Keeps `concurrency` requests going, each at least once, until the deadline.
static void run(CURLM *multi, int concurrency, double deadline) {
    for (int i = 0; i < concurrency; i++) curl_multi_add_handle(multi, make_request());
    for (int active = concurrency, unused; active > 0;) {
        struct epoll_event events[64];
        int count = epoll_wait(poller, events, 64, timeout_ms);
        if (count == 0 || timeout_ms == 0) {
            timeout_ms = -1;
            curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &unused);
        }
        for (int i = 0; i < count; i++) {
            int ready = (events[i].events & EPOLLIN ? CURL_CSELECT_IN : 0) |
                        (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
            curl_multi_socket_action(multi, events[i].data.fd, ready, &unused);
        }
        for (CURLMsg *message; (message = curl_multi_info_read(multi, &unused));) {
            if (message->data.result != CURLE_OK) errx(1, "%s", curl_easy_strerror(message->data.result));
            CURL *easy = message->easy_handle;
            requests++;
            curl_multi_remove_handle(multi, easy);
            if (now() < deadline) {
                curl_multi_add_handle(multi, easy);
            } else {
                curl_easy_cleanup(easy);
                active--;
            }
        }
    }
}

int main(int count, char **arguments) {
    int fetches = count == 6 && strcmp(arguments[1], "fetch") == 0;
    int downloads = count == 5 && strcmp(arguments[1], "download") == 0;
    if (!fetches && !downloads) errx(2, "usage: fetch URL ROOTS CONCURRENCY SECONDS | download URL ROOTS FILE");
    url = arguments[2];
    roots = arguments[3];
    if (downloads && !(destination = fopen(arguments[4], "wb"))) err(1, "%s", arguments[4]);

    poller = epoll_create1(0);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    CURLM *multi = curl_multi_init();
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 64L);

    double start = now();
    run(multi, 1, start);
    if (fetches) run(multi, atoi(arguments[4]), start + atoi(arguments[5]));
    if (downloads && fclose(destination) != 0) err(1, "%s", arguments[4]);
    printf("%lld %lld %f\n", requests, received, now() - start);
    return 0;
}
