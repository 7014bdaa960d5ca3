/* A search narrows in three steps, each dearer than the last:
 *
 *   1. every palm's mean vector against two blends of the probe's poses, at the speed of memory;
 *   2. the closest of those against the probe in every pose;
 *   3. the closest of those again, template by template, which gives the order of the shortlist.
 *
 * In a small gallery every palm goes through to the third step. */
#include "services/matcher/index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_ROWS = 4096,
    CACHE_LINE = 64,
    PREFETCH_ROWS = 48,
    SECOND_STEP_ROWS = 16000,
    THIRD_STEP_ROWS = 2500,
    SAMPLE_ROWS = 2048,
};

/* The rows of one palm's templates. */
typedef struct {
    size_t count;
    int8_t rows[][VG_VECTOR_BYTES];
} detail;

/* Rows live in pages that never move, so growth copies nothing and leaves no vector in freed memory. */
typedef struct {
    int8_t rows[PAGE_ROWS][VG_VECTOR_BYTES];
    uint64_t palms[PAGE_ROWS];
    uint32_t cohorts[PAGE_ROWS];
    detail *details[PAGE_ROWS];
} page;

struct vg_index {
    GPtrArray *pages;
    GHashTable *places; /* a palm's entry in its page, to its place among all rows */
    size_t size;
};

typedef struct {
    int32_t closeness;
    uint64_t palm;
} candidate;

/* The best so far, in order. Few rows ever enter, so insertion is as quick as a heap. */
typedef struct {
    candidate *best;
    size_t count, most;
} shortlist;

/* The closeness that a row needs to go on to the second step, and to the third. */
typedef struct {
    int32_t second, third;
} gates;

static void free_detail(detail *templates) {
    explicit_bzero(templates->rows, templates->count * VG_VECTOR_BYTES);
    g_free(templates);
}

static void free_page(void *pointer) {
    explicit_bzero(pointer, sizeof(page));
    g_aligned_free(pointer);
}

vg_index *vg_index_new(void) {
    vg_index *index = g_new0(vg_index, 1);
    index->pages = g_ptr_array_new_with_free_func(free_page);
    index->places = g_hash_table_new(g_int64_hash, g_int64_equal);
    return index;
}

static int8_t *row_at(const vg_index *index, size_t place) {
    return ((page *)index->pages->pdata[place / PAGE_ROWS])->rows[place % PAGE_ROWS];
}

static uint64_t *palm_at(const vg_index *index, size_t place) {
    return &((page *)index->pages->pdata[place / PAGE_ROWS])->palms[place % PAGE_ROWS];
}

static detail **detail_at(const vg_index *index, size_t place) {
    return &((page *)index->pages->pdata[place / PAGE_ROWS])->details[place % PAGE_ROWS];
}

static uint32_t *cohort_at(const vg_index *index, size_t place) {
    return &((page *)index->pages->pdata[place / PAGE_ROWS])->cohorts[place % PAGE_ROWS];
}

void vg_index_free(vg_index *index) {
    if (!index)
        return;
    for (size_t place = 0; place < index->size; place++)
        free_detail(*detail_at(index, place));
    g_hash_table_unref(index->places);
    g_ptr_array_unref(index->pages);
    g_free(index);
}

static bool find(const vg_index *index, uint64_t palm, size_t *place) {
    void *value = NULL;
    bool found = g_hash_table_lookup_extended(index->places, &palm, NULL, &value);
    *place = GPOINTER_TO_SIZE(value);
    return found;
}

static void settle(vg_index *index, uint64_t palm, size_t place) {
    *palm_at(index, place) = palm;
    g_hash_table_insert(index->places, palm_at(index, place), GSIZE_TO_POINTER(place));
}

void vg_index_put(vg_index *index, uint64_t palm, uint32_t cohort, const int8_t *vectors, size_t count) {
    size_t place;
    if (find(index, palm, &place)) {
        free_detail(*detail_at(index, place));
    } else {
        place = index->size++;
        if (place / PAGE_ROWS == index->pages->len)
            g_ptr_array_add(index->pages, g_aligned_alloc(1, sizeof(page), CACHE_LINE));
        settle(index, palm, place);
    }
    *cohort_at(index, place) = cohort;
    vg_scan_row(vectors, count, row_at(index, place));
    detail *templates = *detail_at(index, place) = g_malloc(sizeof(detail) + count * VG_VECTOR_BYTES);
    templates->count = count;
    for (size_t i = 0; i < count; i++)
        vg_scan_row(vectors + i * VG_VECTOR_BYTES, 1, templates->rows[i]);
}

void vg_index_remove(vg_index *index, uint64_t palm) {
    size_t place;
    if (!find(index, palm, &place))
        return;
    g_hash_table_remove(index->places, &palm);
    free_detail(*detail_at(index, place));
    size_t last = --index->size;
    if (place != last) {
        g_hash_table_remove(index->places, palm_at(index, last));
        settle(index, *palm_at(index, last), place);
        *detail_at(index, place) = *detail_at(index, last);
        *cohort_at(index, place) = *cohort_at(index, last);
        memcpy(row_at(index, place), row_at(index, last), VG_VECTOR_BYTES);
    }
    explicit_bzero(row_at(index, last), VG_VECTOR_BYTES);
}

size_t vg_index_size(const vg_index *index) {
    return index->size;
}

size_t vg_shortlist_size(size_t palms_searched) {
    /* 16 for a small site, 22 of 6,000 and 47 of a million. */
    size_t wanted = (size_t)(6 * pow((double)palms_searched, 0.15));
    return MIN(palms_searched, MAX(wanted, 16));
}

static void offer(shortlist *list, candidate offered) {
    if (list->count == list->most && offered.closeness <= list->best[list->count - 1].closeness)
        return;
    size_t at = list->count < list->most ? list->count++ : list->count - 1;
    for (; at > 0 && list->best[at - 1].closeness < offered.closeness; at--)
        list->best[at] = list->best[at - 1];
    list->best[at] = offered;
}

static int descending(const void *a, const void *b) {
    int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
    return (left < right) - (left > right);
}

/* The places of the palms that a search is among. */
typedef struct {
    const vg_index *index;
    uint32_t *places;
    size_t count;
} audience;

/* The closeness, rough or in every pose, that about `wanted` rows reach, judged from an even sample. */
static int32_t find_gate(audience among, const vg_scan_query *query, bool rough, size_t wanted) {
    if (among.count <= MAX(wanted, SAMPLE_ROWS))
        return INT32_MIN;
    int32_t sample[SAMPLE_ROWS];
    for (size_t i = 0; i < SAMPLE_ROWS; i++) {
        const int8_t *row = row_at(among.index, among.places[i * among.count / SAMPLE_ROWS]);
        sample[i] = rough ? vg_scan_rough(query, row) : vg_scan_best(query, row, 1);
    }
    qsort(sample, SAMPLE_ROWS, sizeof *sample, descending);
    /* Never among the very closest: the probe's own palm may be in the sample, and must not set the gate. */
    return sample[MAX(SAMPLE_ROWS * wanted / among.count, 4)];
}

VG_HOT static void scan(audience among, const vg_scan_query *query, gates needed, shortlist *list) {
    for (size_t i = 0; i < among.count; i++) {
        const int8_t *ahead = row_at(among.index, among.places[MIN(i + PREFETCH_ROWS, among.count - 1)]);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
        const int8_t *row = row_at(among.index, among.places[i]);
        if (vg_scan_rough(query, row) < needed.second || vg_scan_best(query, row, 1) < needed.third)
            continue;
        const detail *templates = *detail_at(among.index, among.places[i]);
        int32_t closeness = vg_scan_best(query, templates->rows[0], templates->count);
        offer(list, (candidate){closeness, *palm_at(among.index, among.places[i])});
    }
}

size_t vg_index_shortlist(const vg_index *index, const vg_scan_query *query, const bool *searched,
                          uint64_t *palms, size_t most) {
    if (most == 0)
        return 0;
    g_autofree uint32_t *places = g_new(uint32_t, index->size);
    audience among = {index, places};
    for (size_t place = 0; place < index->size; place++) {
        places[among.count] = place;
        among.count += !searched || searched[*cohort_at(index, place)];
    }
    g_autofree candidate *best = g_new(candidate, most);
    shortlist list = {best, 0, most};
    gates needed = {find_gate(among, query, true, MAX(SECOND_STEP_ROWS, 8 * most)),
                    find_gate(among, query, false, MAX(THIRD_STEP_ROWS, 2 * most))};
    scan(among, query, needed, &list);
    for (size_t i = 0; i < list.count; i++)
        palms[i] = best[i].palm;
    return list.count;
}
