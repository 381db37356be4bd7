#if !__has_include(<webp/decode.h>)
#error "FerryImages needs libwebp. On Debian or Ubuntu, install libwebp-dev."
#endif

#include <webp/decode.h>
#include <webp/demux.h>
