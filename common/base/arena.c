#include "common/base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <string.h>

enum {
    BLOCK_BYTES = 8192,
    ALIGNMENT = _Alignof(max_align_t)
};

typedef struct block {
    struct block *next;
    size_t used, capacity;
    _Alignas(ALIGNMENT) char data[];
} block;

typedef struct kept {
    struct kept *next;
    void *object;
    GDestroyNotify release;
} kept;

struct vg_arena {
    block *blocks, *current;
    kept *objects;
};

vg_arena *vg_arena_new(void) {
    return g_new0(vg_arena, 1);
}

void vg_arena_free(vg_arena *arena) {
    if (!arena)
        return;
    for (kept *item = arena->objects; item; item = item->next)
        item->release(item->object);
    for (block *each = arena->blocks, *next; each; each = next) {
        next = each->next;
        ASAN_UNPOISON_MEMORY_REGION(each->data, each->capacity);
        /* Keys, names and biometrics pass through here. */
        explicit_bzero(each->data, each->used);
        g_free(each);
    }
    g_free(arena);
}

static block *add_block(vg_arena *arena, size_t capacity) {
    block *added = g_malloc(sizeof *added + capacity);
    *added = (block){arena->blocks, 0, capacity};
    ASAN_POISON_MEMORY_REGION(added->data, capacity);
    return arena->blocks = added;
}

static void *reserve(vg_arena *arena, size_t size) {
    /* Always at least one spare byte, which stays poisoned so that AddressSanitizer sees an overrun. */
    size_t padded = (size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    block *room = arena->current;
    if (padded > BLOCK_BYTES / 4)
        room = add_block(arena, padded);
    else if (!room || room->used + padded > room->capacity)
        room = arena->current = add_block(arena, BLOCK_BYTES);
    void *memory = room->data + room->used;
    room->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *vg_arena_alloc(vg_arena *arena, size_t count, size_t size) {
    size_t total;
    if (!g_size_checked_mul(&total, count, size) || total > G_MAXSSIZE)
        g_error("an allocation overflows");
    return memset(reserve(arena, total), 0, total);
}

void *vg_arena_copy(vg_arena *arena, const void *data, size_t size) {
    char *copy = reserve(arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *vg_arena_text(vg_arena *arena, const char *text) {
    return vg_arena_copy(arena, text, strlen(text));
}

char *vg_arena_printf(vg_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return vg_arena_text(arena, text);
}

void *vg_arena_keep(vg_arena *arena, void *object, GDestroyNotify release) {
    if (object) {
        kept *item = vg_arena_array(arena, kept, 1);
        *item = (kept){arena->objects, object, release};
        arena->objects = item;
    }
    return object;
}
