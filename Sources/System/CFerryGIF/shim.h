#if !__has_include(<gif_lib.h>)
#error "FerryImages' GIF trait needs giflib. On Debian or Ubuntu, install libgif-dev."
#endif

#include <gif_lib.h>
