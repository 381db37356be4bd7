#include "ferry_codecs.h"
#include "ferry_rows.h"

#if !__has_include(<png.h>)
#error "FerryImages needs libpng. On Debian or Ubuntu, install libpng-dev."
#endif

#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { idat = 0x49444154, surplus_bytes = 64 << 10, best_deflate_ratio = 1032 };

typedef struct {
    FerryReader base;
    png_structp codec;
    png_infop info;
    const uint8_t *input;
    size_t input_left;
    /// How much more compressed data may be read.
    size_t allowance;
    /// One row, or all of an interlaced picture.
    uint8_t *pixels;
    size_t row_bytes, next_y;
    int passes;
    /// With a palette, `pixels` holds indices and this their row of colours. libpng takes several times as long.
    uint8_t *colours;
    uint8_t palette[256][4];
    char message[200];
} Reader;

// MARK: Faults

static _Noreturn void on_error(png_structp codec, const char *message) {
    Reader *reader = png_get_error_ptr(codec);
    // The message may lie on the stack that the jump leaves.
    snprintf(reader->message, sizeof reader->message, "%s", message);
    reader->base.message = reader->message;
    if (reader->base.fault == FerryFaultNone) reader->base.fault = FerryFaultDamaged;
    png_longjmp(codec, 1);
}

/// libpng only warns of a wrong checksum at the end of the pixels. Bytes to spare after them do no harm.
static void on_warning(png_structp codec, const char *message) {
    // Other ancillary chunks can be dropped, but without this one the picture would come out opaque.
    if (strncmp(message, "tRNS: CRC", 9) == 0) on_error(codec, message);
    if (strncmp(message, "IDAT", 4) != 0 || strstr(message, "Too m") || strstr(message, "Extra compressed")) return;
    on_error(codec, message);
}

// MARK: Reading

static void on_read(png_structp codec, png_bytep output, size_t count) {
    Reader *reader = png_get_io_ptr(codec);
    if (count > reader->input_left) on_error(codec, "it is cut short");
    if (png_get_io_chunk_type(codec) == idat) {
        if (count > reader->allowance) on_error(codec, "it has far more data than its size calls for");
        reader->allowance -= count;
    }
    memcpy(output, reader->input, count);
    reader->input += count;
    reader->input_left -= count;
}

static void read_row(Reader *reader, uint8_t *row, bool is_last) {
    // After the last row libpng inflates whatever is left, which could take minutes. A stored row is at most 8 bytes
    // a pixel, and deflate's worst codes double that.
    if (is_last) reader->allowance = reader->base.width * 16 + surplus_bytes;
    png_read_row(reader->codec, row, NULL);
}

/// Returns the number of channels. An index beyond the palette is black, as it is in browsers.
static size_t load_palette(Reader *reader) {
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int colour_count = 0, alpha_count = 0;
    png_get_PLTE(reader->codec, reader->info, &colours, &colour_count);
    png_get_tRNS(reader->codec, reader->info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < 256; i++) {
        png_color colour = i < colour_count ? colours[i] : (png_color){0};
        uint8_t alpha = i < alpha_count ? alphas[i] : 255;
        memcpy(reader->palette[i], (uint8_t[]){colour.red, colour.green, colour.blue, alpha}, 4);
    }
    return alpha_count > 0 ? 4 : 3;
}

static const uint8_t *in_colour(const Reader *reader, const uint8_t *row) {
    if (!reader->colours) return row;
    ferry_expand_row(reader->colours, row, reader->base.width, (const uint8_t *)reader->palette, reader->base.channels);
    return reader->colours;
}

static void start(FerryReader *base, unsigned divisor) {
    (void)divisor;
    Reader *reader = (Reader *)base;
    png_structp codec = reader->codec;
    if (setjmp(png_jmpbuf(codec))) return;
    // A row's last byte may be part empty, and interlacing may pack those bits elsewhere.
    size_t least_bytes = (png_get_rowbytes(codec, reader->info) - 1) * base->height;
    if (least_bytes / best_deflate_ratio > reader->input_left) on_error(codec, "it has too little data for its size");
    int type = png_get_color_type(codec, reader->info);
    bool has_palette = type == PNG_COLOR_TYPE_PALETTE;
    if (has_palette) {
        png_set_packing(codec);
        png_set_check_for_invalid_index(codec, 0);
    } else {
        png_set_expand(codec);
        png_set_scale_16(codec);
        bool has_alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(codec, reader->info, PNG_INFO_tRNS);
        if (has_alpha) png_set_gray_to_rgb(codec);
    }
    reader->passes = png_set_interlace_handling(codec);
    png_read_update_info(codec, reader->info);
    base->channels = has_palette ? load_palette(reader) : png_get_channels(codec, reader->info);
    reader->row_bytes = png_get_rowbytes(codec, reader->info);
    reader->pixels = calloc(reader->passes > 1 ? base->height : 1, reader->row_bytes);
    if (has_palette) reader->colours = calloc(base->width, 4);
    if (!reader->pixels || (has_palette && !reader->colours)) {
        base->fault = FerryFaultNoMemory;
        return;
    }
    for (int pass = 1; reader->passes > 1 && pass <= reader->passes; pass++) {
        for (size_t y = 0; y < base->height; y++) {
            read_row(reader, reader->pixels + y * reader->row_bytes, pass == reader->passes && y + 1 == base->height);
        }
    }
}

static const uint8_t *next_row(FerryReader *base) {
    Reader *reader = (Reader *)base;
    if (reader->passes > 1) return in_colour(reader, reader->pixels + reader->next_y++ * reader->row_bytes);
    if (setjmp(png_jmpbuf(reader->codec))) return NULL;
    read_row(reader, reader->pixels, ++reader->next_y == base->height);
    return in_colour(reader, reader->pixels);
}

/// libpng checked both checksums of the pixels as it read the last row, so nothing after them matters.
static void finish(FerryReader *base) { (void)base; }

static void close_reader(FerryReader *base) {
    Reader *reader = (Reader *)base;
    png_destroy_read_struct(&reader->codec, &reader->info, NULL);
    free(reader->pixels);
    free(reader->colours);
    free(reader);
}

FerryReader *ferry_png_open(const uint8_t *bytes, size_t length) {
    Reader *reader = malloc(sizeof *reader);
    if (!reader) return NULL;
    *reader = (Reader){
        .base = {.start = start, .next_row = next_row, .finish = finish, .close = close_reader},
        .input = bytes,
        .input_left = length,
        .allowance = SIZE_MAX,
    };
    reader->codec = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning);
    reader->info = png_create_info_struct(reader->codec);
    if (!reader->info) {
        close_reader(&reader->base);
        return NULL;
    }
    if (setjmp(png_jmpbuf(reader->codec))) return &reader->base;

    png_set_read_fn(reader->codec, reader, on_read);
    // Skips every chunk that the pixels do not need, so text is never inflated or held.
    png_set_keep_unknown_chunks(reader->codec, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_chunk_malloc_max(reader->codec, 0);
    png_set_crc_action(reader->codec, PNG_CRC_ERROR_QUIT, PNG_CRC_WARN_DISCARD);
    // Some writers state a smaller deflate window than they use.
    png_set_option(reader->codec, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    // The caller has limits of its own, and names them.
    png_set_user_limits(reader->codec, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(reader->codec, reader->info);
    reader->base.width = png_get_image_width(reader->codec, reader->info);
    reader->base.height = png_get_image_height(reader->codec, reader->info);
    return &reader->base;
}

// MARK: Writing

static _Noreturn void on_write_error(png_structp codec, const char *message) {
    (void)message;
    png_longjmp(codec, 1);
}

bool ferry_png_write(FILE *output, const uint8_t *pixels, size_t width, size_t height, bool keeps_alpha) {
    png_structp codec = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_write_error, NULL);
    png_infop info = png_create_info_struct(codec);
    if (!info) {
        png_destroy_write_struct(&codec, NULL);
        return false;
    }
    if (setjmp(png_jmpbuf(codec))) {
        png_destroy_write_struct(&codec, &info);
        return false;
    }
    png_init_io(codec, output);
    png_set_IHDR(
        codec, info, (png_uint_32)width, (png_uint_32)height, 8, keeps_alpha ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB,
        PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec, info);
    if (!keeps_alpha) png_set_filler(codec, 0, PNG_FILLER_AFTER);
    for (size_t y = 0; y < height; y++) png_write_row(codec, pixels + y * width * 4);
    png_write_end(codec, NULL);
    png_destroy_write_struct(&codec, &info);
    return true;
}
