#if !__has_include(<lcms2.h>)
#error "FerryImages' ColorManagement trait needs Little CMS. On Debian or Ubuntu, install liblcms2-dev."
#endif

#include <lcms2.h>

// Swift does not import macros that are built from other macros.
static const cmsUInt32Number ferry_lcms_grey = TYPE_GRAY_8;
static const cmsUInt32Number ferry_lcms_rgb = TYPE_RGB_8;
static const cmsUInt32Number ferry_lcms_rgba = TYPE_RGBA_8;
static const cmsUInt32Number ferry_lcms_inverted_cmyk = TYPE_CMYK_8_REV;
