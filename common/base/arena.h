/* Memory that lives as long as one request, and is wiped and released all at once. Not thread-safe. */
#pragma once

#include <glib.h>

typedef struct vg_arena vg_arena;

vg_arena *vg_arena_new(void);
void vg_arena_free(vg_arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_arena, vg_arena_free)

/* Zeroed, and aligned for any scalar. */
void *vg_arena_alloc(vg_arena *arena, size_t count, size_t size);
#define vg_arena_array(arena, type, count) ((type *)vg_arena_alloc((arena), (count), sizeof(type)))

/* The copy is followed by a NUL, so it serves for text too. */
void *vg_arena_copy(vg_arena *arena, const void *data, size_t size);
char *vg_arena_text(vg_arena *arena, const char *text);
char *vg_arena_printf(vg_arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Has the arena call release(object) when it is freed. Returns the object, which may be NULL. */
void *vg_arena_keep(vg_arena *arena, void *object, GDestroyNotify release);
