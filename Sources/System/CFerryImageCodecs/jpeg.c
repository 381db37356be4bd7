#include "ferry_codecs.h"
#include "jpeg_source.h"

// After jpeglib.h, whose settings decide which codes there are.
#include <jerror.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    /// Encoders write about ten. Each costs a pass over the whole picture, and can be only a few bytes long.
    maximum_scans = 100,
    /// The most spare bytes, other than zeros, that any scan or restart interval may end with.
    maximum_stray_bytes = 4,
    /// The same for a file in which most intervals have some, as that comes from its encoder and not from damage.
    maximum_regular_bytes = 64,
    /// A run of zeros that reaches this far back from the padding into the pixels is no coincidence.
    minimum_hole_bytes = 64,
};

typedef struct {
    const uint8_t *bytes;
    size_t length;
} Span;

typedef struct {
    FerryReader base;
    struct jpeg_decompress_struct codec;
    struct jpeg_progress_mgr progress;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    JPEGSource source;
    JSAMPARRAY rows;
    int guarded_scan;
    bool is_guard_intact, has_all_rows, has_zero_padding;
    size_t intervals, padded_intervals, most_spare_bytes;
    /// The parts of the ICC profile by their numbers, which start at 1.
    Span profile_parts[256];
    unsigned profile_part_count;
    char message[JMSG_LENGTH_MAX];
} Reader;

// MARK: Faults

static _Noreturn void fail(Reader *reader, FerryFault fault, const char *message) {
    reader->base.fault = fault;
    reader->base.message = message;
    longjmp(reader->escape, 1);
}

static _Noreturn void fail_as_cut_short(Reader *reader) { fail(reader, FerryFaultDamaged, "it is cut short"); }

static _Noreturn void fail_for_spare_bytes(Reader *reader, size_t count) {
    snprintf(reader->message, sizeof reader->message, "%zu extraneous bytes follow part of its pixels", count);
    fail(reader, FerryFaultDamaged, reader->message);
}

static _Noreturn void on_error(j_common_ptr codec) {
    Reader *reader = codec->client_data;
    // A bad marker after the last row, such as the start of a stream's next frame, does the picture no harm.
    if (reader->has_all_rows) longjmp(reader->escape, 1);
    if (reader->source.is_exhausted) fail_as_cut_short(reader);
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

static bool are_zeros_before(const Reader *reader, const uint8_t *end, size_t count) {
    if (count > (size_t)(end - reader->source.start)) return false;
    for (const uint8_t *byte = end - count; byte < end; byte++) {
        if (*byte != 0) return false;
    }
    return true;
}

/// Judges the bytes that libjpeg skipped to reach a marker. Cameras pad their data with zeros or a few stray bytes,
/// but a longer run means that damage made the decoder lose its place and finish early.
static void on_spare_bytes(Reader *reader, size_t count, int marker) {
    if (reader->codec.input_scan_number == 0) return;
    // With no marker after them, they may be the rest of whatever took the place of missing pixels.
    if (reader->source.is_exhausted) fail_as_cut_short(reader);
    const uint8_t *end = reader->source.manager.next_input_byte;
    if ((marker & 0xF8) == JPEG_RST0 && reader->source.last_restart) {
        reader->is_guard_intact = count >= jpeg_guard_length;
        if (count <= jpeg_guard_length) return;
        count -= jpeg_guard_length;
        end = reader->source.last_restart;
        reader->padded_intervals++;
    }
    if (are_zeros_before(reader, end, count + minimum_hole_bytes)) {
        fail(reader, FerryFaultDamaged, "some of its pixel data is filled with zeros");
    }
    if (are_zeros_before(reader, end, count)) {
        reader->has_zero_padding = true;
        return;
    }
    if (count > maximum_regular_bytes) fail_for_spare_bytes(reader, count);
    if (count > reader->most_spare_bytes) reader->most_spare_bytes = count;
}

static void on_restart(Reader *reader) {
    if (!reader->is_guard_intact) fail(reader, FerryFaultDamaged, "one of its restart intervals is too short");
    reader->is_guard_intact = false;
    reader->intervals++;
}

/// After most warnings libjpeg makes up the pixels that it lacks, so all but the known harmless ones are errors.
static void on_message(j_common_ptr codec, int level) {
    const int *values = codec->err->msg_parm.i;
    switch (codec->err->msg_code) {
    case JTRC_RST: return on_restart(codec->client_data);
    case JWRN_EXTRANEOUS_DATA: return on_spare_bytes(codec->client_data, (unsigned)values[0], values[1]);
    case JWRN_ADOBE_XFORM:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL: return;
    default:
        if (level < 0) on_error(codec);
    }
}

/// libjpeg calls this between a scan's header and its data, among other times.
static void on_progress(j_common_ptr codec) {
    Reader *reader = codec->client_data;
    int scan = reader->codec.input_scan_number;
    if (scan != reader->guarded_scan && reader->codec.restart_interval) ferry_jpeg_source_guard_scan(&reader->source);
    reader->guarded_scan = scan;
    if (scan <= maximum_scans) return;
    snprintf(reader->message, sizeof reader->message, "it has more than %d scans", maximum_scans);
    fail(reader, FerryFaultOverLimit, reader->message);
}

// MARK: Metadata

/// Skips a marker's segment and returns where it lies. jpeg_save_markers would copy each one, in quadratic time.
static Span take_segment(j_decompress_ptr codec) {
    const uint8_t *bytes = codec->src->next_input_byte;
    size_t left = codec->src->bytes_in_buffer;
    size_t length = left < 2 ? 2 : (size_t)bytes[0] << 8 | bytes[1];
    if (length < 2) length = 2;
    codec->src->skip_input_data(codec, (long)length);
    return length > left ? (Span){0} : (Span){bytes + 2, length - 2};
}

static boolean on_app1(j_decompress_ptr codec) {
    Reader *reader = codec->client_data;
    Span segment = take_segment(codec);
    if (!reader->base.exif && segment.length > 6 && memcmp(segment.bytes, "Exif", 5) == 0) {
        reader->base.exif = segment.bytes + 6;
        reader->base.exif_length = segment.length - 6;
    }
    return TRUE;
}

static boolean on_app2(j_decompress_ptr codec) {
    Reader *reader = codec->client_data;
    Span segment = take_segment(codec);
    if (segment.length < 14 || memcmp(segment.bytes, "ICC_PROFILE", 12) != 0) return TRUE;
    Span *part = &reader->profile_parts[segment.bytes[12]];
    if (part->bytes) return TRUE;
    *part = (Span){segment.bytes + 14, segment.length - 14};
    if (reader->profile_part_count == 0) reader->profile_part_count = segment.bytes[13];
    return TRUE;
}

/// A profile that lacks a part is ignored, as it is in browsers.
static void join_profile(Reader *reader) {
    size_t length = 0;
    for (unsigned i = 1; i <= reader->profile_part_count; i++) {
        if (!reader->profile_parts[i].bytes) return;
        length += reader->profile_parts[i].length;
    }
    if (length == 0) return;
    reader->base.profile = malloc(length);
    if (!reader->base.profile) fail(reader, FerryFaultNoMemory, NULL);
    for (unsigned i = 1; i <= reader->profile_part_count; i++) {
        Span part = reader->profile_parts[i];
        memcpy(reader->base.profile + reader->base.profile_length, part.bytes, part.length);
        reader->base.profile_length += part.length;
    }
}

// MARK: Reading

/// However flat the picture, each block takes at least a bit.
static bool has_room_for_blocks(j_decompress_ptr codec) {
    size_t blocks = 0;
    for (int i = 0; i < codec->num_components; i++) {
        blocks += (size_t)codec->comp_info[i].width_in_blocks * codec->comp_info[i].height_in_blocks;
    }
    return blocks / 8 <= codec->src->bytes_in_buffer;
}

/// Whether the scans of a progressive file have given every bit of every coefficient.
static bool has_all_scans(j_decompress_ptr codec) {
    for (int i = 0; i < codec->num_components; i++) {
        for (int k = 0; k < DCTSIZE2; k++) {
            if (codec->coef_bits[i][k] != 0) return false;
        }
    }
    return true;
}

static void start(FerryReader *base, unsigned divisor) {
    Reader *reader = (Reader *)base;
    j_decompress_ptr codec = &reader->codec;
    if (setjmp(reader->escape)) return;
    // Such a scan may end at any point and still fill the picture, so damage cannot be told. Browsers refuse it too.
    if (codec->arith_code) fail(reader, FerryFaultUnsupported, "it uses arithmetic coding");
    if (!has_room_for_blocks(codec)) {
        fail(reader, FerryFaultDamaged, "it is cut short, or has too little data for its size");
    }
    if (codec->out_color_space == JCS_UNKNOWN) fail(reader, FerryFaultUnsupported, "its colour space is unknown");
    codec->scale_num = 1;
    codec->scale_denom = divisor;
    jpeg_start_decompress(codec);
    bool may_lack_scans = codec->progressive_mode && (reader->source.is_exhausted || reader->has_zero_padding);
    if (may_lack_scans && !has_all_scans(codec)) fail_as_cut_short(reader);
    for (int i = 0; i < codec->num_components; i++) {
        // A component gets its table at its first scan. libjpeg fills one that has none with grey, and does not warn.
        if (!codec->comp_info[i].quant_table) fail(reader, FerryFaultDamaged, "one of its colours is missing");
    }
    reader->rows =
        codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, codec->output_width * codec->output_components, 1);
    base->width = codec->output_width;
    base->height = codec->output_height;
}

static const uint8_t *next_row(FerryReader *base) {
    Reader *reader = (Reader *)base;
    if (setjmp(reader->escape)) return NULL;
    jpeg_read_scanlines(&reader->codec, reader->rows, 1);
    return reader->rows[0];
}

static void finish(FerryReader *base) {
    Reader *reader = (Reader *)base;
    reader->has_all_rows = true;
    if (!setjmp(reader->escape)) jpeg_finish_decompress(&reader->codec);
    if (base->fault != FerryFaultNone) return;

    if (setjmp(reader->escape)) return;
    // An unfinished download may be filled up with zeros, and those decode as pixels.
    const uint8_t *end = reader->source.end;
    if (reader->source.is_exhausted && end[-1] == 0 && end[-2] != 0xFF) fail_as_cut_short(reader);
    bool is_padding_regular = reader->padded_intervals > 1 && reader->padded_intervals > reader->intervals / 2;
    if (reader->most_spare_bytes > maximum_stray_bytes && !is_padding_regular) {
        fail_for_spare_bytes(reader, reader->most_spare_bytes);
    }
}

static void close_reader(FerryReader *base) {
    jpeg_destroy_decompress(&((Reader *)base)->codec);
    free(base->profile);
    free(base);
}

FerryReader *ferry_jpeg_open(const uint8_t *bytes, size_t length) {
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader) return NULL;
    reader->base = (FerryReader){.start = start, .next_row = next_row, .finish = finish, .close = close_reader};
    reader->codec.client_data = reader;
    reader->codec.err = jpeg_std_error(&reader->errors);
    reader->errors.error_exit = on_error;
    reader->errors.emit_message = on_message;
    if (setjmp(reader->escape)) return &reader->base;

    jpeg_create_decompress(&reader->codec);
    reader->progress.progress_monitor = on_progress;
    reader->codec.progress = &reader->progress;
    ferry_jpeg_source_attach(&reader->source, &reader->codec, bytes, length);
    jpeg_set_marker_processor(&reader->codec, JPEG_APP0 + 1, on_app1);
    jpeg_set_marker_processor(&reader->codec, JPEG_APP0 + 2, on_app2);
    jpeg_read_header(&reader->codec, TRUE);
    if (reader->source.is_exhausted) fail_as_cut_short(reader);
    join_profile(reader);
    reader->base.width = reader->codec.image_width;
    reader->base.height = reader->codec.image_height;
    reader->base.channels = (size_t)reader->codec.num_components;
    return &reader->base;
}
