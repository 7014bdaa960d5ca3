#include "services/liveness/design.h"

#include <string.h>

enum {
    MAX_LENGTH = 1 << 21 /* of the features of one image */
};

static const char *const MODALITIES[] = {"palm", "fingerprint", NULL};
static const char *const PATHS[] = {"grey", "local", "global", NULL};
static const char *const CODINGS[] = {"sign", "graded", "contrast", NULL};

static int place_of(const char *word, const char *const *words) {
    for (int i = 0; word && words[i]; i++)
        if (!strcmp(word, words[i]))
            return i;
    return -1;
}

const char *vg_modality_name(vg_modality modality) {
    return MODALITIES[modality];
}

vg_status vg_modality_named(const char *name, vg_modality *modality) {
    int place = place_of(name, MODALITIES);
    if (place < 0)
        return vg_fail(VG_INVALID_ARGUMENT, "the modality must be palm or fingerprint");
    *modality = (vg_modality)place;
    return vg_ok();
}

/* Reads up to `most` numbers in low..high, separated by commas. Returns how many, or 0 for anything else. */
static int parse_numbers(const char *text, int low, int high, int *numbers, int most) {
    g_auto(GStrv) words = g_strsplit(text, ",", 0);
    int count = 0;
    for (gint64 number; words[count]; count++) {
        if (count == most || !g_ascii_string_to_signed(words[count], 10, low, high, &number, NULL))
            return 0;
        numbers[count] = (int)number;
    }
    return count;
}

static vg_status parse_branch(const char *text, vg_branch *branch) {
    g_auto(GStrv) parts = g_strsplit(text, ":", 5);
    if (g_strv_length(parts) < 4)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "write whole, patches=N, blocks=N or PATH:CODING:SIDE:FILTERS[:STAGES]");
    int path = place_of(parts[0], PATHS), coding = place_of(parts[1], CODINGS);
    if (path < 0 || coding < 0)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the path is grey, local or global, and the coding sign, graded or contrast");
    *branch = (vg_branch){.path = (vg_path)path, .coding = (vg_coding)coding};
    if (!parse_numbers(parts[2], 2, VG_MAX_FILTER_SIDE, &branch->side, 1))
        return vg_fail(VG_INVALID_ARGUMENT, "a filter's side is 2 to %d", VG_MAX_FILTER_SIDE);
    /* A patch without its mean has one dimension fewer than it has pixels. */
    int most = MIN(VG_MAX_FILTERS, branch->side * branch->side - 1);
    if (!(branch->stages = parse_numbers(parts[3], 1, most, branch->filters, VG_MAX_STAGES)))
        return vg_fail(VG_INVALID_ARGUMENT, "there are 1 to %d stages, each of 1 to %d filters",
                       VG_MAX_STAGES, most);
    int stages[VG_MAX_STAGES] = {1, 2, 3, 4};
    int count = parts[4] ? parse_numbers(parts[4], 1, branch->stages, stages, VG_MAX_STAGES) : branch->stages;
    for (int i = 0; i < count; i++)
        branch->counted[stages[i] - 1] = true;
    if (!branch->counted[branch->stages - 1])
        return vg_fail(VG_INVALID_ARGUMENT, "the stages to count lie in 1 to %d and include the last",
                       branch->stages);
    return vg_ok();
}

static vg_status parse_word(const char *word, vg_design *design) {
    if (!strcmp(word, "whole")) {
        design->whole = true;
    } else if (g_str_has_prefix(word, "patches=") || g_str_has_prefix(word, "blocks=")) {
        design->patches = word[0] == 'p';
        if (!parse_numbers(strchr(word, '=') + 1, 1, VG_MAX_GRID, &design->grid, 1))
            return vg_fail(VG_INVALID_ARGUMENT, "there are 1 to %d to a side", VG_MAX_GRID);
    } else if (*word) {
        if (design->count == VG_MAX_BRANCHES)
            return vg_fail(VG_INVALID_ARGUMENT, "a network has at most %d branches", VG_MAX_BRANCHES);
        return parse_branch(word, &design->branches[design->count++]);
    }
    return vg_ok();
}

vg_status vg_design_parse(const char *text, vg_design *design) {
    *design = (vg_design){.grid = 1};
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    for (char **word = words; *word; word++)
        VG_TRY(vg_within(*word, parse_word(*word, design)));
    size_t length = 0;
    for (int i = 0; i < design->count; i++)
        length += vg_branch_bins(&design->branches[i]) * design->grid * design->grid;
    if (!length)
        return vg_fail(VG_INVALID_ARGUMENT, "a network needs a branch, such as grey:sign:3:8");
    if (length > MAX_LENGTH)
        return vg_fail(
            VG_INVALID_ARGUMENT,
            "the network gives %zu features, and the limit is %d: use fewer filters, stages or cells", length,
            MAX_LENGTH);
    return vg_ok();
}

static void append_branch(GString *text, const vg_branch *branch) {
    g_string_append_printf(text, " %s:%s:%d", PATHS[branch->path], CODINGS[branch->coding], branch->side);
    bool all_counted = true;
    for (int stage = 0; stage < branch->stages; stage++) {
        g_string_append_printf(text, "%c%d", stage ? ',' : ':', branch->filters[stage]);
        all_counted &= branch->counted[stage];
    }
    for (int stage = 0, written = 0; stage < branch->stages && !all_counted; stage++)
        if (branch->counted[stage])
            g_string_append_printf(text, "%c%d", written++ ? ',' : ':', stage + 1);
}

char *vg_design_text(const vg_design *design) {
    GString *text = g_string_new(design->whole ? "whole" : "");
    if (design->grid > 1)
        g_string_append_printf(text, " %s=%d", design->patches ? "patches" : "blocks", design->grid);
    for (int i = 0; i < design->count; i++)
        append_branch(text, &design->branches[i]);
    return g_strchug(g_string_free(text, false));
}

int vg_design_patches(const vg_design *design) {
    return design->patches ? design->grid * design->grid : 1;
}

size_t vg_design_length(const vg_design *design, const vg_branch *branch) {
    return vg_branch_bins(branch) * (design->patches ? 1 : design->grid * design->grid);
}

size_t vg_stage_bins(const vg_branch *branch, int stage) {
    size_t filters = (size_t)branch->filters[stage];
    if (!branch->counted[stage])
        return 0;
    if (branch->coding == VG_CODING_CONTRAST)
        return filters * VG_INTRA_CODES * VG_INTER_CODES;
    return (size_t)(branch->coding == VG_CODING_GRADED ? VG_GRADES : 1) << filters;
}

size_t vg_stage_inputs(const vg_branch *branch, int stage) {
    size_t maps = 1;
    for (int before = 0; before < stage; before++)
        maps *= (size_t)branch->filters[before];
    return maps;
}

size_t vg_branch_bins(const vg_branch *branch) {
    size_t bins = 0;
    for (int stage = 0; stage < branch->stages; stage++)
        bins += vg_stage_inputs(branch, stage) * vg_stage_bins(branch, stage);
    return bins;
}

size_t vg_stage_parameters(const vg_branch *branch, int stage) {
    size_t count = 0;
    for (int before = 0; before < stage; before++)
        count += (size_t)(branch->filters[before] * branch->side * branch->side) + VG_GRADES - 1;
    return count;
}

double vg_branch_cost(const vg_branch *branch) {
    static const double PATH_COSTS[] = {0.5, 3, 15};
    double cost = PATH_COSTS[branch->path];
    for (int stage = 0; stage < branch->stages; stage++) {
        double coding = branch->counted[stage] && branch->coding == VG_CODING_CONTRAST ? 1.3 : 0.1;
        double per_filter = 0.015 * branch->side * branch->side + coding;
        cost += (double)vg_stage_inputs(branch, stage) * (1 + branch->filters[stage] * per_filter);
    }
    return cost;
}
