#if !__has_include(<zlib.h>)
#error "Ferry needs zlib. On Debian or Ubuntu, install zlib1g-dev."
#endif

#include <zlib.h>
