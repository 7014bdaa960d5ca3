/* Subjects. Each one's name, badges and biometrics are sealed under a key of its own. */
#pragma once

#include "services/coordinator/state/record.h"
#include "services/coordinator/state/work.h"

/* In the work's arena. The record has its id, and not its palms. */
typedef struct {
    int64_t id;
    vg_key key;
    PbSubject *record;
} vg_subject;

/* Each gives NULL if there is no such subject. The name is in NFC. */
VG_MUST_USE vg_status vg_subject_by_id(vg_work *work, int64_t id, vg_subject **subject);
VG_MUST_USE vg_status vg_subject_by_name(vg_work *work, const char *name, vg_subject **subject);
VG_MUST_USE vg_status vg_subject_by_badge(vg_work *work, const PbBadge *badge, vg_subject **subject);

/* By a name as a caller gave it; VG_NOT_FOUND if there is none. */
VG_MUST_USE vg_status vg_subject_require(vg_work *work, const char *name, vg_subject **subject);

/* The same for the id alone, which is found even if the subject's record is damaged. */
VG_MUST_USE vg_status vg_subject_require_id(vg_work *work, const char *name, int64_t *id);

/* Up to `most` subjects after this id; only the members of `group` unless it is empty. */
VG_MUST_USE vg_status vg_subjects_after(vg_work *work, int64_t after, const char *group, size_t most,
                                        vg_subject ***subjects, size_t *count);

vg_value vg_name_tag(vg_work *work, const char *name);
vg_value vg_badge_tag(vg_work *work, const PbBadge *badge);

/* Stores a checked record, with its event. *subject is NULL for a new one, and is set. A name or a badge that
 * someone else has is VG_ALREADY_EXISTS. */
VG_MUST_USE vg_status vg_subject_save(vg_work *work, vg_subject **subject, PbSubject *record);

/* Removes all but its palms and events. Erasing goes through the journal, which calls this. */
VG_MUST_USE vg_status vg_subject_delete(vg_work *work, int64_t id);

/* Wraps the keys of up to `most` subjects after *cursor under the site's master key, and moves the cursor. */
VG_MUST_USE vg_status vg_subjects_rewrap(vg_work *work, int64_t *cursor, size_t most, size_t *count);

/* The key that seals its templates, which matchers can also reach. */
vg_key vg_subject_template_key(const vg_subject *subject);
