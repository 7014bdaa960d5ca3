#include "services/matcher/matching.h"

#include <math.h>

static vg_status make_probe(const vg_matching *with, GBytes *template_bytes, vg_probe **probe) {
    VG_TRY(vg_probe_new(with->scorer, template_bytes, probe));
    vg_arena_keep(with->arena, *probe, (GDestroyNotify)vg_probe_free);
    return vg_ok();
}

/* More templates than the scorer is calibrated for are taken in parts. Each part is one more chance of a
 * false match, which the score pays for. */
static vg_status score_palm(const vg_probe *probe, GBytes *const *templates, size_t count, double *score) {
    int parts = 0;
    *score = -INFINITY;
    for (size_t first = 0; first < count; first += VG_PALM_MAX_TEMPLATES, parts++) {
        double part;
        VG_TRY(vg_probe_score(probe, templates + first, MIN(count - first, VG_PALM_MAX_TEMPLATES), &part));
        *score = MAX(*score, part);
    }
    *score -= log10(MAX(parts, 1));
    return vg_ok();
}

/* A candidate for each palm of the list; NULL for one whose templates cannot be had. */
static vg_status score_list(const vg_matching *with, const vg_probe *probe, vg_palm_list palms,
                            const vg_palm_templates *fetched, PbCandidate ***scored) {
    *scored = vg_arena_array(with->arena, PbCandidate *, palms.count);
    for (size_t i = 0; i < palms.count; i++) {
        if (!fetched[i].count)
            continue;
        PbCandidate *candidate = (*scored)[i] = vg_new(with->arena, PbCandidate);
        candidate->subject = palms.at[i].subject;
        candidate->palm = palms.at[i].palm;
        VG_TRY(score_palm(probe, fetched[i].templates, fetched[i].count, &candidate->score));
    }
    return vg_ok();
}

static PbCandidate *better(PbCandidate *left, PbCandidate *right) {
    return !left || (right && right->score > left->score) ? right : left;
}

static PbCandidate *best_except(PbCandidate **candidates, size_t count, int64_t subject) {
    PbCandidate *best = NULL;
    for (size_t i = 0; i < count; i++)
        if (candidates[i] && candidates[i]->subject != subject)
            best = better(best, candidates[i]);
    return best;
}

static vg_status fetch_own(const vg_matching *with, const PbRevision *revision, int64_t subject,
                           vg_palm_list *palms, vg_palm_templates **fetched) {
    VG_TRY(vg_gallery_palms_of(with->gallery, revision, subject, with->arena, palms));
    VG_TRY(vg_library_fetch(with->library, with->gallery, with->arena, *palms, fetched));
    for (size_t i = 0; i < palms->count; i++) {
        if ((*fetched)[i].damaged)
            return vg_fail(VG_DATA_LOSS, "a stored template is damaged, or was moved from another row: "
                                         "delete the palm and enrol again");
        if (!(*fetched)[i].count)
            return vg_fail(VG_ABORTED, "the palm changed during the comparison: try again");
    }
    return vg_ok();
}

vg_status vg_match_compare(const vg_matching *with, const PbCompareRequest *in, PbCompareResponse *out) {
    vg_probe *probe;
    VG_TRY(make_probe(with, vg_template_of_field(with->arena, in->probe), &probe));
    vg_palm_list palms;
    vg_palm_templates *fetched;
    VG_TRY(fetch_own(with, in->revision, in->subject, &palms, &fetched));
    out->n_palms = palms.count;
    return score_list(with, probe, palms, fetched, &out->palms);
}

static vg_status search(const vg_matching *with, const vg_probe *probe, const PbRevision *revision,
                        char *const *groups, size_t group_count, vg_palm_list *palms, PbCandidate ***scored) {
    vg_scan_query query;
    vg_probe_query(probe, &query);
    VG_TRY(vg_gallery_shortlist(with->gallery, revision, &query, groups, group_count, with->arena, palms));
    vg_palm_templates *fetched;
    VG_TRY(vg_library_fetch(with->library, with->gallery, with->arena, *palms, &fetched));
    return score_list(with, probe, *palms, fetched, scored);
}

vg_status vg_match_search(const vg_matching *with, const PbSearchRequest *in, PbSearchResponse *out) {
    vg_probe *probe;
    VG_TRY(make_probe(with, vg_template_of_field(with->arena, in->probe), &probe));
    vg_palm_list palms;
    PbCandidate **scored;
    VG_TRY(search(with, probe, in->revision, in->groups, in->n_groups, &palms, &scored));
    out->palms_searched = palms.searched;
    if ((out->best = best_except(scored, palms.count, 0)))
        out->rival = best_except(scored, palms.count, out->best->subject);
    return vg_ok();
}

/* Grows a group from the first sample, each time by the sample most like it; the weakest join is the answer.
 * Comparing each sample with all the others would pass two palms of two samples each. It reorders both lists.
 */
static vg_status measure_cohesion(vg_probe **probes, GBytes **templates, size_t count, double *cohesion) {
    *cohesion = count > 1 ? INFINITY : 0;
    for (size_t joined = 1; joined < count; joined++) {
        size_t nearest = joined;
        double link = -INFINITY, score;
        for (size_t i = joined; i < count; i++) {
            VG_TRY(score_palm(probes[i], templates, joined, &score));
            if (score > link) {
                link = score;
                nearest = i;
            }
        }
        *cohesion = MIN(*cohesion, link);
        GBytes *joining = templates[nearest];
        templates[nearest] = templates[joined];
        probes[nearest] = probes[joined];
        templates[joined] = joining;
    }
    return vg_ok();
}

vg_status vg_match_vet(const vg_matching *with, const PbVetRequest *in, PbVetResponse *out) {
    vg_palm_list own, others;
    vg_palm_templates *own_templates;
    VG_TRY(fetch_own(with, in->revision, in->subject, &own, &own_templates));
    out->own = vg_arena_array(with->arena, PbCandidate *, own.count);
    out->n_own = in->n_samples ? own.count : 0;
    vg_probe **probes = vg_arena_array(with->arena, vg_probe *, in->n_samples);
    GBytes **templates = vg_arena_array(with->arena, GBytes *, in->n_samples);
    for (size_t i = 0; i < in->n_samples; i++) {
        templates[i] = vg_template_of_field(with->arena, in->samples[i]);
        VG_TRY(make_probe(with, templates[i], &probes[i]));
        PbCandidate **scored;
        VG_TRY(score_list(with, probes[i], own, own_templates, &scored));
        for (size_t hand = 0; hand < own.count; hand++)
            out->own[hand] = better(out->own[hand], scored[hand]);
        VG_TRY(search(with, probes[i], in->revision, NULL, 0, &others, &scored));
        out->other = better(out->other, best_except(scored, others.count, in->subject));
        out->palms_searched = others.searched;
    }
    return measure_cohesion(probes, templates, in->n_samples, &out->cohesion);
}
