/* From the error rates that an operator asks for to decisions. A score at or above its threshold matches. */
#pragma once

#include <stddef.h>

#define VG_DEFAULT_FALSE_MATCH_RATE 1e-5    /* of one verification */
#define VG_DEFAULT_FALSE_POSITIVE_RATE 1e-3 /* of one search of a whole gallery */

/* A rate that is not strictly between 0 and 1 gives a threshold that nothing reaches. */
double vg_verify_threshold(double false_match_rate);
double vg_identify_threshold(double false_positive_rate, size_t palms_searched);

typedef enum {
    VG_SEARCH_NO_MATCH,
    VG_SEARCH_MATCH,
    VG_SEARCH_AMBIGUOUS, /* two people are both plausible */
} vg_search_verdict;

/* `best_of_anyone_else` is -INFINITY if there is nobody else. */
vg_search_verdict vg_judge_search(double best, double best_of_anyone_else, double threshold);
