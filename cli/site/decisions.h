/* Showing decisions, and the calls that the demonstration and the benchmark share with the commands. */
#pragma once

#include "cli/site/client.h"

/* An image file as a presentation of one frame. */
VG_MUST_USE vg_status vg_presentation_of_file(vg_client *client, const char *path,
                                              PbPresentation **presentation);

/* "accept: alice (score 31.2, threshold 5.0)", "reject: no match" or "retry: ...". One of the two is given.
 */
const char *vg_outcome_text(vg_arena *arena, const PbDecision *decision, const PbRetry *retry);

/* The message's fields, and "outcome": accept, reject or retry. An unknown "subject" is null. */
json_t *vg_outcome_json(const PbDecision *decision, const PbRetry *retry);

/* The members of a response's `answer`, as the two arguments above. */
#define VG_ANSWER_OF(Type, response)                                                                         \
    (response)->answer_case == Type##_case(ANSWER_DECISION) ? (response)->decision : NULL,                   \
        (response)->answer_case == Type##_case(ANSWER_RETRY) ? (response)->retry : NULL

vg_exit vg_outcome_exit(const PbDecision *decision, const PbRetry *retry);

/* "no match" */
const char *vg_enum_words(vg_arena *arena, const ProtobufCEnumDescriptor *type, int value);
