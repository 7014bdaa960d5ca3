/* A search narrows in three steps, each dearer than the last:
 *
 *   1. the sieve tries every row in the likely poses, by its signs alone;
 *   2. the rows that pass meet exactly the poses in which they passed;
 *   3. the closest of their palms meet every pose, with each template and their mean, which orders the
 * shortlist.
 *
 * A search among few palms starts at the second step, or the third. */
#include "services/matcher/index.h"

#include "services/matcher/sieve.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    PAGE_ROWS = 10240,
    PAGE_BLOCKS = PAGE_ROWS / VG_SIEVE_ROWS,
    MOST_ROWS_A_PALM = 4,
    CACHE_LINE = 64,
    FETCH_AHEAD = 16,
    FEWEST_TO_SIEVE = 8192,
    SIEVE_SPEED_UP = 24, /* it reads whole blocks, so a few scattered rows are quicker without it */
    SECOND_STEP_ROWS = 16000,
    THIRD_STEP_ROWS = 800,
    SAMPLE_ROWS = 512,
    PRIOR_ROWS = 16,
    SIEVE_SLACK = 32,
    CLOSENESS_BINS = 1024,
};
/* The cosine below which a template is so unlike a row that their mean would serve neither. */
static const float LEAST_LIKENESS = 0.3f;
static const double MOST_SIEVED_SHARE = 0.4;

/* One palm. It has a row for each set of its templates that are alike, which is nearly always one. */
typedef struct {
    uint64_t palm;
    uint32_t places[MOST_ROWS_A_PALM];
    uint32_t row_count, template_count;
    int8_t templates[][VG_VECTOR_BYTES];
} entry;

/* Rows live in pages that never move, so growth copies nothing and leaves no vector in freed memory. */
typedef struct {
    vg_sieve_block blocks[PAGE_BLOCKS];
    int8_t rows[PAGE_ROWS][VG_VECTOR_BYTES];
    entry *owners[PAGE_ROWS];
    uint32_t cohorts[PAGE_ROWS];
} page;
G_STATIC_ASSERT(sizeof(page) <= HUGE_PAGE);

struct vg_index {
    GPtrArray *pages;
    GHashTable *entries; /* by palm */
    size_t rows;
};

static void free_entry(void *pointer) {
    entry *owner = pointer;
    explicit_bzero(owner->templates, owner->template_count * sizeof *owner->templates);
    g_free(owner);
}

/* The second step jumps about, and with small pages would spend half its time translating addresses. */
static page *new_page(void) {
    page *rows = g_aligned_alloc(1, HUGE_PAGE, HUGE_PAGE);
    madvise(rows, HUGE_PAGE, MADV_HUGEPAGE);
    return memset(rows, 0, sizeof *rows);
}

static void free_page(void *pointer) {
    explicit_bzero(pointer, sizeof(page));
    g_aligned_free(pointer);
}

vg_index *vg_index_new(void) {
    vg_index *index = g_new0(vg_index, 1);
    index->pages = g_ptr_array_new_with_free_func(free_page);
    index->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_entry, NULL);
    return index;
}

void vg_index_free(vg_index *index) {
    if (!index)
        return;
    g_hash_table_unref(index->entries);
    g_ptr_array_unref(index->pages);
    g_free(index);
}

static page *page_of(const vg_index *index, size_t place) {
    return index->pages->pdata[place / PAGE_ROWS];
}

static vg_sieve_block *block_of(const vg_index *index, size_t place) {
    return &page_of(index, place)->blocks[place % PAGE_ROWS / VG_SIEVE_ROWS];
}

static int8_t *row_at(const vg_index *index, size_t place) {
    return page_of(index, place)->rows[place % PAGE_ROWS];
}

static entry **owner_at(const vg_index *index, size_t place) {
    return &page_of(index, place)->owners[place % PAGE_ROWS];
}

static uint32_t *cohort_at(const vg_index *index, size_t place) {
    return &page_of(index, place)->cohorts[place % PAGE_ROWS];
}

static void set_row(vg_index *index, size_t place, const int8_t *row, entry *owner, uint32_t cohort) {
    memcpy(row_at(index, place), row, VG_VECTOR_BYTES);
    vg_sieve_set(block_of(index, place), place % VG_SIEVE_ROWS, row);
    *owner_at(index, place) = owner;
    *cohort_at(index, place) = cohort;
}

static void add_row(vg_index *index, const int8_t *row, entry *owner, uint32_t cohort) {
    if (index->rows / PAGE_ROWS == index->pages->len)
        g_ptr_array_add(index->pages, new_page());
    owner->places[owner->row_count++] = index->rows;
    set_row(index, index->rows++, row, owner, cohort);
}

/* The last row fills the gap. */
static void remove_row(vg_index *index, size_t place) {
    static const int8_t NOTHING[VG_VECTOR_BYTES];
    size_t last = --index->rows;
    if (place != last) {
        entry *moved = *owner_at(index, last);
        set_row(index, place, row_at(index, last), moved, *cohort_at(index, last));
        for (size_t i = 0; i < moved->row_count; i++)
            if (moved->places[i] == last)
                moved->places[i] = place;
    }
    set_row(index, last, NOTHING, NULL, 0);
}

/* Moves the templates that are like the first of these to the front, and returns how many there now are. */
static size_t gather_alike(int8_t (*templates)[VG_VECTOR_BYTES], size_t count) {
    size_t alike = 1;
    for (size_t i = 1; i < count; i++) {
        if (vg_scan_likeness(templates[0], templates[i]) < LEAST_LIKENESS)
            continue;
        for (int at = 0; at < VG_VECTOR_BYTES; at++) {
            int8_t displaced = templates[alike][at];
            templates[alike][at] = templates[i][at];
            templates[i][at] = displaced;
        }
        alike++;
    }
    return alike;
}

void vg_index_put(vg_index *index, uint64_t palm, uint32_t cohort, const int8_t *vectors, size_t count) {
    vg_index_remove(index, palm);
    entry *owner = g_malloc(sizeof(entry) + count * VG_VECTOR_BYTES);
    *owner = (entry){palm, .template_count = count};
    g_hash_table_add(index->entries, owner);
    for (size_t i = 0; i < count; i++)
        vg_scan_row(vectors + i * VG_VECTOR_BYTES, 1, owner->templates[i]);
    for (size_t first = 0, alike; first < count; first += alike) {
        bool last_row = owner->row_count + 1 == MOST_ROWS_A_PALM;
        alike = last_row ? count - first : gather_alike(owner->templates + first, count - first);
        int8_t row[VG_VECTOR_BYTES];
        vg_scan_row(owner->templates[first], alike, row);
        add_row(index, row, owner, cohort);
    }
}

void vg_index_remove(vg_index *index, uint64_t palm) {
    entry *owner = g_hash_table_lookup(index->entries, &palm);
    if (!owner)
        return;
    while (owner->row_count)
        remove_row(index, owner->places[--owner->row_count]);
    g_hash_table_remove(index->entries, &palm);
}

size_t vg_index_size(const vg_index *index) {
    return g_hash_table_size(index->entries);
}

size_t vg_shortlist_size(size_t palms_searched) {
    /* 16 for a small site, 28 of 100,000 and 47 of a million. */
    size_t wanted = (size_t)(2 * pow((double)palms_searched, 0.23));
    return MIN(palms_searched, MAX(wanted, 16));
}

/* Sets a bit in `among` for each row of the searched cohorts, and returns how many there are. */
VG_HOT static size_t mark_rows(const vg_index *index, const bool *searched, uint64_t *among) {
    size_t count = 0;
    for (size_t first = 0; first < index->rows; first += 64) {
        size_t rows = MIN(index->rows - first, 64);
        const uint32_t *cohorts = cohort_at(index, first);
        uint64_t word = searched ? 0 : UINT64_MAX >> (64 - rows);
        if (searched)
            for (size_t i = rows; i-- > 0;)
                word = 2 * word + searched[cohorts[i]];
        among[first / 64] = word;
        count += __builtin_popcountll(word);
    }
    return count;
}

/* Agreement in a coordinate counts for less the more that strangers vary in it. The variances come from an
 * even sample of the searched rows, and from a few more with the average variance, in case the sample is
 * tiny. */
VG_HOT static void weigh_query(const vg_index *index, const uint64_t *among, size_t rows,
                               vg_scan_query *query) {
    int32_t sums[VG_VECTOR_BYTES] = {0}, squares[VG_VECTOR_BYTES] = {0}, taken = 0;
    for (size_t first = 0, seen = 0, next = 0; next < rows; first += 64) {
        uint64_t rest = among[first / 64];
        size_t end = seen + __builtin_popcountll(rest);
        for (; next < end; next += rows / SAMPLE_ROWS + 1, taken++) {
            for (; seen < next; seen++)
                rest &= rest - 1;
            const int8_t *row = row_at(index, first + __builtin_ctzll(rest));
            for (int i = 0; i < VG_VECTOR_BYTES; i++) {
                sums[i] += row[i];
                squares[i] += row[i] * row[i];
            }
        }
        seen = end;
    }
    float weights[VG_VECTOR_BYTES],
        prior = (float)PRIOR_ROWS * VG_SCAN_ROW_LENGTH * VG_SCAN_ROW_LENGTH / VG_VECTOR_BYTES;
    for (int i = 0; i < VG_VECTOR_BYTES; i++)
        weights[i] = 1 / (squares[i] - (float)sums[i] * sums[i] / MAX(taken, 1) + prior);
    vg_scan_query_weigh(query, weights);
}

static uint64_t every_pose(const vg_scan_query *query) {
    return (UINT64_C(1) << query->count) - 1;
}

static void take_all(const vg_index *index, const vg_scan_query *query, const uint64_t *among, GArray *hits) {
    for (size_t first = 0; first < index->rows; first += 64)
        for (uint64_t rest = among[first / 64]; rest; rest &= rest - 1)
            g_array_append_vals(hits, &(vg_sieve_hit){every_pose(query), first + __builtin_ctzll(rest)}, 1);
}

/* Lets through about `share` of the rows. How many votes that takes depends on the probe and on the camera,
 * so the sieve starts lenient and is adjusted whenever it has passed too many or too few. */
static void sift(const vg_index *index, const vg_scan_query *poses, const uint64_t *among, double share,
                 GArray *hits) {
    vg_sieve_query query;
    vg_sieve_query_fill(poses, &query);
    int lead = 0;
    double excess = 0;
    for (size_t first = 0; first < index->rows; first += VG_SIEVE_ROWS, among += VG_SIEVE_WORDS) {
        int rows = 0;
        for (int word = 0; word < VG_SIEVE_WORDS; word++)
            rows += __builtin_popcountll(among[word]);
        if (!rows)
            continue;
        vg_sieve_hit found[VG_SIEVE_ROWS];
        const vg_sieve_block *next = block_of(index, MIN(first + VG_SIEVE_ROWS, index->rows - 1));
        size_t count =
            vg_sieve(&query, block_of(index, first), next, (const vg_sieve_bits *)among, lead, first, found);
        g_array_append_vals(hits, found, count);
        excess += count - share * rows;
        if (fabs(excess) > SIEVE_SLACK) {
            lead = excess > 0 ? MIN(lead + 1, VG_SIEVE_PICKS) : MAX(lead - 1, 0);
            excess = 0;
        }
    }
}

VG_HOT static void measure(const vg_index *index, const vg_scan_query *query, vg_sieve_hit *hits,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        const int8_t *ahead = row_at(index, hits[MIN(i + FETCH_AHEAD, count - 1)].place);
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
        const int8_t *row = row_at(index, hits[i].place);
        int32_t best = INT32_MIN;
        for (uint64_t rest = hits[i].poses; rest; rest &= rest - 1) {
            int32_t dot = vg_scan_dot(query->poses[__builtin_ctzll(rest)], row);
            best = MAX(best, dot);
        }
        hits[i].closeness = best;
    }
}

static int bin_of(int32_t closeness) {
    int bin = closeness / (VG_SCAN_POSE_LENGTH * VG_SCAN_ROW_LENGTH / CLOSENESS_BINS);
    return CLAMP(bin, 0, CLOSENESS_BINS - 1);
}

/* Moves the closest `wanted`, and any that are nearly as close, to the front. Returns how many. */
static size_t keep_closest(vg_sieve_hit *hits, size_t count, size_t wanted) {
    uint32_t bins[CLOSENESS_BINS] = {0};
    for (size_t i = 0; i < count; i++)
        bins[bin_of(hits[i].closeness)]++;
    int lowest = CLOSENESS_BINS;
    for (size_t above = 0; above < wanted && lowest > 0;)
        above += bins[--lowest];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (bin_of(hits[i].closeness) >= lowest)
            hits[kept++] = hits[i];
    return kept;
}

/* The best so far, in order. Few palms ever enter, so insertion is as quick as a heap. */
typedef struct {
    uint64_t *palms;
    int32_t *closeness;
    size_t count, most;
} shortlist;

static void offer(shortlist *list, uint64_t palm, int32_t closeness) {
    if (list->count == list->most && closeness <= list->closeness[list->count - 1])
        return;
    for (size_t i = 0; i < list->count; i++)
        if (list->palms[i] == palm)
            return;
    size_t at = list->count < list->most ? list->count++ : list->count - 1;
    for (; at > 0 && list->closeness[at - 1] < closeness; at--) {
        list->palms[at] = list->palms[at - 1];
        list->closeness[at] = list->closeness[at - 1];
    }
    list->palms[at] = palm;
    list->closeness[at] = closeness;
}

static void rank(const vg_index *index, const vg_scan_query *query, const vg_sieve_hit *hits, size_t count,
                 shortlist *list) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(owner_at(index, hits[MIN(i + 2, count - 1)].place));
        __builtin_prefetch(*owner_at(index, hits[MIN(i + 1, count - 1)].place));
        const entry *owner = *owner_at(index, hits[i].place);
        int32_t best = vg_scan_best(query, owner->templates[0], owner->template_count);
        for (size_t row = 0; row < owner->row_count; row++) {
            int32_t by_mean = vg_scan_best(query, row_at(index, owner->places[row]), 1);
            best = MAX(best, by_mean);
        }
        offer(list, owner->palm, best);
    }
}

size_t vg_index_shortlist(const vg_index *index, const vg_scan_query *probe, const bool *searched,
                          uint64_t *palms, size_t most) {
    if (most == 0)
        return 0;
    g_autofree uint64_t *among = g_new0(uint64_t, index->rows / 64 + VG_SIEVE_WORDS);
    size_t rows = mark_rows(index, searched, among), ranked = MAX(THIRD_STEP_ROWS, MOST_ROWS_A_PALM * most);
    vg_scan_query weighed = *probe, *query = &weighed;
    weigh_query(index, among, rows, query);
    g_autoptr(GArray) passed =
        g_array_sized_new(false, false, sizeof(vg_sieve_hit), MIN(rows, 2 * SECOND_STEP_ROWS));
    if (rows < MAX(FEWEST_TO_SIEVE, 4 * ranked) || rows * SIEVE_SPEED_UP < index->rows)
        take_all(index, query, among, passed);
    else
        sift(index, query, among, fmin((double)MAX(SECOND_STEP_ROWS, 2 * ranked) / rows, MOST_SIEVED_SHARE),
             passed);
    vg_sieve_hit *hits = (vg_sieve_hit *)passed->data;
    size_t count = passed->len;
    if (count > ranked) {
        measure(index, query, hits, count);
        count = keep_closest(hits, count, ranked);
    }
    g_autofree int32_t *closeness = g_new(int32_t, most);
    shortlist list = {palms, closeness, 0, most};
    rank(index, query, hits, count, &list);
    return list.count;
}
