// Feeds libjpeg from memory in a way that shows how many bytes each restart interval has left over.
//
// libjpeg reads up to eight bytes ahead. When that reaches a restart marker, it reports the unused bytes late, added
// to those of other intervals. This source puts a guard of zeros before each restart marker, so that every interval
// gets a report of its own. Less than the whole guard left over means that the interval was too short.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#if !__has_include(<jpeglib.h>)
#error "FerryImages needs libjpeg. On Debian or Ubuntu, install libjpeg-dev."
#endif

#include <jpeglib.h>

enum { jpeg_guard_length = 16 };

typedef struct {
    struct jpeg_source_mgr manager;
    const uint8_t *start, *end;
    /// The restart marker before which the buffer stops, or null if the buffer runs to the end of the file.
    const uint8_t *next_restart;
    /// The restart marker that was handed over last.
    const uint8_t *last_restart;
    bool is_in_guard;
    /// Whether libjpeg has asked for more than the file holds. It then gets an end-of-image marker.
    bool is_exhausted;
} JPEGSource;

void ferry_jpeg_source_attach(JPEGSource *source, j_decompress_ptr codec, const uint8_t *bytes, size_t length);

/// Guards the restart markers of the scan whose header has just been read.
void ferry_jpeg_source_guard_scan(JPEGSource *source);
