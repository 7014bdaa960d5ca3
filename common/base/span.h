/* Bytes that someone else owns. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} vg_span;

#define vg_span_of(object) ((vg_span){(const uint8_t *)&(object), sizeof(object)})

static inline vg_span vg_span_of_text(const char *text) {
    return (vg_span){(const uint8_t *)text, strlen(text)};
}

static inline vg_span vg_span_of_bytes(GBytes *bytes) {
    return (vg_span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static inline bool vg_span_equal(vg_span left, vg_span right) {
    return left.size == right.size && (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}
