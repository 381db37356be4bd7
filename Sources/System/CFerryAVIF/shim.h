#if !__has_include(<avif/avif.h>)
#error "FerryImages' AVIF trait needs libavif. On Debian or Ubuntu, install libavif-dev."
#endif

#include <avif/avif.h>

/// 0 exchanges top and bottom, and 1 left and right. libavif 1.0 renamed the field and kept its meaning.
static inline uint8_t ferry_avif_mirror_axis(const avifImage *image) {
#if AVIF_VERSION_MAJOR >= 1
    return image->imir.axis;
#else
    return image->imir.mode;
#endif
}

// Swift does not import a macro that multiplies.
enum { ferry_avif_maximum_pixels = AVIF_DEFAULT_IMAGE_SIZE_LIMIT };
