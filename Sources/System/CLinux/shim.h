// The Linux calls that Swift's Glibc module leaves out. Include no header that it has: Swift would take the types in
// such a header for this module's.
#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

// Declared only under _GNU_SOURCE, which a module cannot turn on for headers that Glibc's module has already read.
extern int ferry_accept4(int, void *, unsigned int *, int) __asm__("accept4");
