#include "cli/match_eval/roster.h"

#include "cli/palm_set/palm_file.h"
#include "services/capture/synthetic_hand.h"
#include "services/preprocess/palm.h"

#include <math.h>
#include <string.h>

enum {
    DRAWN_TO_ENROL = 3
};

typedef struct {
    vg_roster *roster;
    const vg_extractor *extractor;
    const vg_palm_set *set; /* for files */
    bool ready_cut;
    uint64_t first_identity; /* for synthetic hands */
} source;

static vg_status read_capture(void *context, size_t index) {
    const source *from = context;
    vg_roster_capture *capture = &from->roster->captures[index];
    return vg_palm_file_template(from->extractor, from->ready_cut, vg_palm_set_image(from->set, index)->path,
                                 &capture->template_bytes, &capture->advice);
}

static vg_status draw_capture(void *context, size_t index) {
    const source *from = context;
    vg_roster_capture *capture = &from->roster->captures[index];
    vg_hand_scene scene = {from->first_identity + capture->palm, index, .width = 320, .height = 240};
    g_auto(vg_image) frame = vg_hand_draw(&scene);
    vg_palm palm;
    vg_palm_find(vg_image_view(&frame), VG_ROI_DEFAULT, &palm);
    capture->advice =
        palm.advice ? palm.advice : vg_extract(from->extractor, &palm.roi, &capture->template_bytes);
    return vg_ok();
}

static vg_status enrol(vg_roster *roster, size_t index) {
    const vg_roster_capture *capture = &roster->captures[index];
    vg_roster_palm *palm = &roster->palms[capture->palm];
    if (capture->advice || palm->count == VG_PALM_MAX_TEMPLATES)
        return vg_ok();
    const int8_t *vector;
    VG_TRY(vg_template_vector(capture->template_bytes, &vector));
    palm->vectors = g_realloc_n(palm->vectors, palm->count + 1, VG_VECTOR_BYTES);
    memcpy(palm->vectors + palm->count * VG_VECTOR_BYTES, vector, VG_VECTOR_BYTES);
    palm->captures[palm->count] = index;
    palm->templates[palm->count++] = capture->template_bytes;
    vg_index_put(roster->index, capture->palm, 0, palm->vectors, palm->count);
    return vg_ok();
}

/* Completes a roster whose captures are labelled. */
static vg_status fill(source from, vg_status (*acquire)(void *context, size_t index), vg_model *model,
                      const vg_progress *progress) {
    vg_roster *roster = from.roster;
    size_t enrolled = 0, palms = 0;
    for (; enrolled < roster->capture_count && roster->captures[enrolled].enrol; enrolled++)
        palms = MAX(palms, roster->captures[enrolled].palm + 1);
    roster->probes = roster->captures + enrolled;
    roster->probe_count = roster->capture_count - enrolled;
    if (!enrolled || !roster->probe_count)
        return vg_fail(VG_INVALID_ARGUMENT,
                       "the set has no image to %s: it needs enrol/PALM/ and probe/PALM/, "
                       "or two images of a palm",
                       enrolled ? "probe with" : "enrol");
    roster->palms = g_new0(vg_roster_palm, palms);
    roster->palm_count = palms;
    roster->index = vg_index_new();

    g_autoptr(vg_extractor) extractor = NULL;
    VG_TRY(vg_extractor_new(model, &extractor));
    VG_TRY(vg_scorer_new(model, &roster->scorer));
    from.extractor = extractor;
    VG_TRY(vg_parallel_for(roster->capture_count, acquire, &from, progress, "Extracting templates"));
    for (size_t i = 0; i < enrolled; i++)
        VG_TRY(enrol(roster, i));
    if (vg_index_size(roster->index) == 0)
        return vg_fail(VG_INVALID_ARGUMENT, "no palm could be enrolled (%s); %s",
                       vg_advice_name(roster->captures[0].advice),
                       from.ready_cut ? "check the images" : "if the images are ready-cut ROIs, add --roi");
    return vg_ok();
}

vg_status vg_roster_read(const vg_palm_set *set, bool ready_cut, vg_model *model, const vg_progress *progress,
                         vg_roster *roster) {
    size_t count = set->images->len;
    *roster = (vg_roster){.captures = g_new(vg_roster_capture, count), .capture_count = count};
    for (size_t i = 0; i < count; i++)
        roster->captures[i] =
            (vg_roster_capture){vg_palm_set_image(set, i)->palm, vg_palm_set_image(set, i)->enrol};
    return fill((source){roster, .set = set, .ready_cut = ready_cut}, read_capture, model, progress);
}

vg_status vg_roster_draw(uint64_t first_identity, size_t palms, vg_model *model, const vg_progress *progress,
                         vg_roster *roster) {
    size_t count = palms * (DRAWN_TO_ENROL + 1);
    *roster = (vg_roster){.captures = g_new(vg_roster_capture, count), .capture_count = count};
    for (size_t i = 0; i < count; i++)
        roster->captures[i] = (vg_roster_capture){i % palms, i / palms < DRAWN_TO_ENROL};
    return fill((source){roster, .first_identity = first_identity}, draw_capture, model, progress);
}

void vg_roster_clear(vg_roster *roster) {
    for (size_t i = 0; i < roster->capture_count; i++)
        g_bytes_unref(roster->captures[i].template_bytes);
    for (size_t i = 0; i < roster->palm_count; i++)
        g_free(roster->palms[i].vectors);
    g_free(roster->captures);
    g_free(roster->palms);
    vg_scorer_free(roster->scorer);
    vg_index_free(roster->index);
    *roster = (vg_roster){0};
}

vg_search_answer vg_roster_search(const vg_search_request *request, size_t palms_searched) {
    size_t most = request->shortlist ? request->shortlist : vg_shortlist_size(palms_searched);
    g_autofree uint64_t *palms = g_new(uint64_t, most + 1);
    size_t count = vg_index_shortlist(request->index, request->query, NULL, palms, most + 1);
    vg_search_answer answer = {UINT64_MAX};
    double best = -INFINITY, second = -INFINITY;
    for (size_t i = 0, scored = 0; i < count && scored < most; i++) {
        if (palms[i] == request->left_out)
            continue;
        scored++;
        double score = request->score(request->context, palms[i]);
        second = fmax(second, fmin(score, best));
        if (score > best) {
            best = score;
            answer.best = palms[i];
        }
    }
    answer.verdict =
        vg_judge_search(best, second, vg_identify_threshold(request->false_positive_rate, palms_searched));
    return answer;
}
