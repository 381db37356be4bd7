// The loops that touch every pixel. They are C because a debug build of Swift would take seconds for one photograph.
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma clang assume_nonnull begin

/// The run of source pixels that make one scaled pixel, and where their weights start.
typedef struct {
    size_t first, count, weight_offset;
} FerryWindow;

/// Turns bytes into floats. With four channels, each colour is multiplied by its alpha.
void ferry_widen_row(float *output, const uint8_t *row, size_t width, size_t channels);

void ferry_add_row(float *sums, const float *row, size_t count, float weight);

/// Scales a row of sums to `width` pixels, and undoes `ferry_widen_row`. It reads 3 floats past the row's end.
void ferry_narrow_row(
    uint8_t *output, const float *sums, const FerryWindow *windows, const float *weights, size_t width,
    size_t channels);

/// Stores a row as RGBA, each pixel `step` bytes from the one before.
void ferry_store_row(uint8_t *output, ptrdiff_t step, const uint8_t *row, size_t width, size_t channels);

#pragma clang assume_nonnull end
