#include "ferry_codecs.h"

#include <jpeglib.h>
// After jpeglib.h, whose settings decide which codes there are.
#include <jerror.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

// Encoders write about ten. Each costs a pass over the whole picture, and can be only a few bytes long.
enum { maximum_scans = 100 };

typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
} Errors;

typedef struct {
    FerryReader base;
    struct jpeg_decompress_struct codec;
    struct jpeg_progress_mgr progress;
    Errors errors;
    const uint8_t *input;
    JSAMPARRAY rows;
    char message[JMSG_LENGTH_MAX];
} Reader;

// MARK: Faults

static _Noreturn void fail(Reader *reader, FerryFault fault, const char *message) {
    reader->base.fault = fault;
    reader->base.message = message;
    longjmp(reader->errors.escape, 1);
}

static _Noreturn void on_error(j_common_ptr codec) {
    Reader *reader = codec->client_data;
    codec->err->format_message(codec, reader->message);
    switch (codec->err->msg_code) {
    case JERR_OUT_OF_MEMORY: fail(reader, FerryFaultNoMemory, reader->message);
    case JERR_IMAGE_TOO_BIG: fail(reader, FerryFaultOverLimit, reader->message);
    case JERR_BAD_PRECISION:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_FRACT_SAMPLE_NOTIMPL:
    case JERR_NOT_COMPILED:
    case JERR_SOF_UNSUPPORTED: fail(reader, FerryFaultUnsupported, reader->message);
    default: fail(reader, FerryFaultDamaged, reader->message);
    }
}

/// Cameras pad a scan with zeros. Any other bytes left over mean that the decoder lost its place in it.
static bool skipped_only_padding(const Reader *reader) {
    if (reader->codec.input_scan_number == 0) return true;
    const uint8_t *end = reader->codec.src->next_input_byte;
    size_t count = (unsigned)reader->errors.manager.msg_parm.i[0];
    if (count > (size_t)(end - reader->input)) return false;
    for (const uint8_t *byte = end - count; byte < end; byte++) {
        if (*byte != 0) return false;
    }
    return true;
}

/// After most warnings libjpeg makes up the pixels that it lacks, so all but the known harmless ones are errors.
static void on_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL) return;
    if (code == JWRN_EXTRANEOUS_DATA && skipped_only_padding(codec->client_data)) return;
    on_error(codec);
}

static void on_progress(j_common_ptr codec) {
    Reader *reader = codec->client_data;
    if (reader->codec.input_scan_number <= maximum_scans) return;
    snprintf(reader->message, sizeof reader->message, "it has more than %d scans", maximum_scans);
    fail(reader, FerryFaultOverLimit, reader->message);
}

// MARK: Reading

/// Notes where the EXIF block lies. jpeg_save_markers would copy every APP1 segment, in quadratic time.
static boolean on_app1(j_decompress_ptr codec) {
    Reader *reader = codec->client_data;
    const uint8_t *segment = codec->src->next_input_byte;
    size_t length = codec->src->bytes_in_buffer < 2 ? 0 : (size_t)segment[0] << 8 | segment[1];
    if (length < 2 || length > codec->src->bytes_in_buffer) fail(reader, FerryFaultDamaged, "it is cut short");
    if (!reader->base.exif && length > 8 && memcmp(segment + 2, "Exif", 5) == 0) {
        reader->base.exif = segment + 8;
        reader->base.exif_length = length - 8;
    }
    codec->src->skip_input_data(codec, (long)length);
    return TRUE;
}

static bool has_end_marker(const struct jpeg_source_mgr *rest) {
    for (size_t end = rest->bytes_in_buffer; end >= 2; end--) {
        if (rest->next_input_byte[end - 2] == 0xFF && rest->next_input_byte[end - 1] == JPEG_EOI) return true;
    }
    return false;
}

/// However flat the picture, each block takes at least a bit.
static bool has_room_for_blocks(j_decompress_ptr codec) {
    size_t blocks = 0;
    for (int i = 0; i < codec->num_components; i++) {
        blocks += (size_t)codec->comp_info[i].width_in_blocks * codec->comp_info[i].height_in_blocks;
    }
    return blocks / 8 <= codec->src->bytes_in_buffer;
}

static void start(FerryReader *base, unsigned divisor) {
    Reader *reader = (Reader *)base;
    j_decompress_ptr codec = &reader->codec;
    if (setjmp(reader->errors.escape)) return;
    if (!has_end_marker(codec->src)) fail(reader, FerryFaultDamaged, "it is cut short");
    // Such a scan may end at any point and still fill the picture, so damage cannot be told. Browsers refuse it too.
    if (codec->arith_code) fail(reader, FerryFaultUnsupported, "it uses arithmetic coding");
    if (!has_room_for_blocks(codec)) fail(reader, FerryFaultDamaged, "it has too little data for its size");
    if (codec->out_color_space == JCS_UNKNOWN) fail(reader, FerryFaultUnsupported, "its colour space is unknown");
    codec->scale_num = 1;
    codec->scale_denom = divisor;
    jpeg_start_decompress(codec);
    for (int i = 0; i < codec->num_components; i++) {
        // A component gets its table at its first scan. libjpeg fills one that has none with grey, and does not warn.
        if (!codec->comp_info[i].quant_table) fail(reader, FerryFaultDamaged, "one of its colours is missing");
    }
    reader->rows =
        codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, codec->output_width * codec->output_components, 1);
    base->width = codec->output_width;
    base->height = codec->output_height;
    base->channels = codec->output_components == 1 ? 1 : 3;
}

/// Adobe stores inks inverted, 255 for none, and every other writer has followed.
static void convert_inks_to_rgb(uint8_t *row, size_t width) {
    for (size_t x = 0; x < width; x++) {
        unsigned light = row[4 * x + 3];
        for (size_t c = 0; c < 3; c++) row[3 * x + c] = (uint8_t)((row[4 * x + c] * light + 127) / 255);
    }
}

static const uint8_t *next_row(FerryReader *base) {
    Reader *reader = (Reader *)base;
    if (setjmp(reader->errors.escape)) return NULL;
    jpeg_read_scanlines(&reader->codec, reader->rows, 1);
    if (reader->codec.out_color_space == JCS_CMYK) convert_inks_to_rgb(reader->rows[0], base->width);
    return reader->rows[0];
}

static void finish(FerryReader *base) {
    Reader *reader = (Reader *)base;
    if (!setjmp(reader->errors.escape)) jpeg_finish_decompress(&reader->codec);
}

static void close_reader(FerryReader *base) {
    jpeg_destroy_decompress(&((Reader *)base)->codec);
    free(base);
}

FerryReader *ferry_jpeg_open(const uint8_t *bytes, size_t length) {
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader) return NULL;
    reader->base = (FerryReader){.start = start, .next_row = next_row, .finish = finish, .close = close_reader};
    reader->input = bytes;
    reader->codec.client_data = reader;
    reader->codec.err = jpeg_std_error(&reader->errors.manager);
    reader->errors.manager.error_exit = on_error;
    reader->errors.manager.emit_message = on_message;
    if (setjmp(reader->errors.escape)) return &reader->base;

    jpeg_create_decompress(&reader->codec);
    reader->progress.progress_monitor = on_progress;
    reader->codec.progress = &reader->progress;
    jpeg_mem_src(&reader->codec, bytes, length);
    jpeg_set_marker_processor(&reader->codec, JPEG_APP0 + 1, on_app1);
    jpeg_read_header(&reader->codec, TRUE);
    reader->base.width = reader->codec.image_width;
    reader->base.height = reader->codec.image_height;
    return &reader->base;
}

// MARK: Writing

static _Noreturn void on_write_error(j_common_ptr codec) { longjmp(((Errors *)codec->err)->escape, 1); }

static void lay_over_white(uint8_t *output, const uint8_t *pixel, size_t width) {
    for (size_t x = 0; x < width; x++, pixel += 4) {
        for (size_t c = 0; c < 3; c++) *output++ = (uint8_t)(255 - ((255u - pixel[c]) * pixel[3] + 127) / 255);
    }
}

/// The codec belongs to the caller, since longjmp leaves this function's own variables undefined.
static bool compress(
    j_compress_ptr codec, FILE *output, const uint8_t *pixels, size_t width, size_t height, int quality) {
    if (setjmp(((Errors *)codec->err)->escape)) return false;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, output);
    codec->image_width = (JDIMENSION)width;
    codec->image_height = (JDIMENSION)height;
    codec->input_components = 3;
    codec->in_color_space = JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, quality, TRUE);
    jpeg_start_compress(codec, TRUE);
    JSAMPARRAY rows = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, codec->image_width * 3, 1);
    for (size_t y = 0; y < height; y++) {
        lay_over_white(rows[0], pixels + y * width * 4, width);
        jpeg_write_scanlines(codec, rows, 1);
    }
    jpeg_finish_compress(codec);
    return true;
}

bool ferry_jpeg_write(FILE *output, const uint8_t *pixels, size_t width, size_t height, int quality) {
    Errors errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors.manager)};
    errors.manager.error_exit = on_write_error;
    bool is_whole = compress(&codec, output, pixels, width, height, quality);
    jpeg_destroy_compress(&codec);
    return is_whole;
}
