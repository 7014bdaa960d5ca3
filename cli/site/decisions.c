#include "cli/site/decisions.h"

#include "common/image/image.h"
#include "common/message/json.h"
#include "services/coordinator/sheet/values.h"

vg_status vg_presentation_of_file(vg_client *client, const char *path, PbPresentation **presentation) {
    PbFrame *frame = vg_new(client->arena, PbFrame);
    frame->image_case = PbFrame_case(IMAGE_FILE);
    VG_TRY(vg_client_read(client, path, VG_IMAGE_MAX_BYTES, &frame->file));
    *presentation = vg_new(client->arena, PbPresentation);
    vg_append(client->arena, *presentation, frames, frame);
    return vg_ok();
}

const char *vg_enum_words(vg_arena *arena, const ProtobufCEnumDescriptor *type, int value) {
    return g_strdelimit(vg_enum_name(arena, type, value), "_", ' ');
}

static const char *reject_text(vg_arena *arena, const PbDecision *decision) {
    const char *words = vg_enum_words(arena, &PbReason_type, decision->reason);
    if (decision->locked_until)
        return vg_arena_printf(arena, "%s until %s", words, vg_timestamp_text(arena, decision->locked_until));
    if (decision->reason == PB_REASON_SPOOF && decision->checks &&
        decision->checks->challenge == PB_CHALLENGE_FAILED)
        return "spoof: the palm did not follow the lighting challenge";
    if (decision->reason == PB_REASON_DUPLICATE && decision->evidence)
        return vg_arena_printf(arena,
                               "duplicate: the subject with the id %s has this palm; an administrator can "
                               "pass --allow-duplicate",
                               decision->evidence->duplicate_of);
    if (decision->reason == PB_REASON_MIXED_PALMS)
        return "mixed palms: the samples, with any that this hand has, are not of one palm; check them, or "
               "pass --replace or --hand";
    return words;
}

const char *vg_outcome_text(vg_arena *arena, const PbDecision *decision, const PbRetry *retry) {
    if (!decision)
        return vg_arena_printf(arena, "retry: %s", retry ? retry->message : "no answer");
    g_autoptr(GString) text = g_string_new(decision->accepted ? "accept: " : "reject: ");
    g_string_append(text,
                    decision->accepted ? vg_shown(arena, decision->subject) : reject_text(arena, decision));
    if (decision->badge)
        g_string_append_printf(text, ", badge %s", vg_shown(arena, vg_badge_text(arena, decision->badge)));
    const PbEvidence *evidence = decision->evidence;
    if (evidence && (decision->accepted || decision->reason == PB_REASON_NO_MATCH))
        g_string_append_printf(text, " (score %.1f, threshold %.1f)", evidence->score, evidence->threshold);
    if (evidence && evidence->liveness && !evidence->liveness->live && decision->reason != PB_REASON_SPOOF)
        g_string_append(text, "; liveness would have refused it");
    return vg_arena_text(arena, text->str);
}

vg_exit vg_outcome_exit(const PbDecision *decision, const PbRetry *retry) {
    return decision ? decision->accepted ? VG_EXIT_DONE : VG_EXIT_REJECTED
           : retry  ? VG_EXIT_RETRY
                    : VG_EXIT_FAULT;
}

json_t *vg_outcome_json(const PbDecision *decision, const PbRetry *retry) {
    json_t *result = decision ? vg_message_json(decision) : retry ? vg_message_json(retry) : json_object();
    json_object_set_new(result, "outcome",
                        json_string(!decision            ? "retry"
                                    : decision->accepted ? "accept"
                                                         : "reject"));
    json_object_set_new(result, "accepted", json_boolean(decision && decision->accepted));
    if (!decision || !*decision->subject)
        json_object_set_new(result, "subject", json_null());
    return result;
}
