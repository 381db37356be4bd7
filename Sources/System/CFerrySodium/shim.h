#if !__has_include(<sodium.h>)
#error "ChatCave's server needs libsodium. On Debian or Ubuntu, install libsodium-dev."
#endif

#include <sodium.h>
