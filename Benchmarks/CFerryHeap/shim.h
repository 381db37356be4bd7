#include <malloc.h>

// The bytes that malloc has handed out and not got back, in every thread. Swift's Glibc module lacks mallinfo2.
static inline size_t ferry_live_heap(void) {
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}
