#include "common/template/threshold.h"

#include <math.h>

double vg_verify_threshold(double false_match_rate) {
    return false_match_rate > 0 && false_match_rate < 1 ? -log10(false_match_rate) : INFINITY;
}

double vg_identify_threshold(double false_positive_rate, size_t palms_searched) {
    /* The chance of any false match is at most the sum of the chances, however alike the palms are. */
    return vg_verify_threshold(false_positive_rate) + log10(fmax((double)palms_searched, 1));
}

vg_search_verdict vg_judge_search(double best, double best_of_anyone_else, double threshold) {
    if (!(best >= threshold))
        return VG_SEARCH_NO_MATCH;
    return best_of_anyone_else < threshold ? VG_SEARCH_MATCH : VG_SEARCH_AMBIGUOUS;
}
