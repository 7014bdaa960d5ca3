/* Erasures and revocations, kept outside the database so that no earlier state of it can undo them.
 *
 * The journal is a folder with one file for each act, and the act is in the file's name. Writing one is
 * atomic on any file system, replaying one twice does no harm, and two journals merge by copying. */
#pragma once

#include "services/coordinator/state/work.h"

typedef enum {
    VG_ERASE_SUBJECT,      /* `id` is the subject */
    VG_DELETE_PALM,        /* `id` is the palm, which was this subject's hand */
    VG_REVOKE_CERTIFICATE, /* `id` is the lineage */
    VG_RETIRE_AUTHORITY,   /* `id` is its serial */
} vg_act_kind;

typedef struct {
    vg_act_kind kind;
    int64_t id, subject;
    PbHand hand;
} vg_act;

/* Writes the act durably to the journal, then carries it out in the transaction, with its event. */
VG_MUST_USE vg_status vg_journal_perform(vg_work *work, vg_act act, const char *why);

/* Carries out each act of the journal that the store does not reflect, and counts those. Makes the journal if
 * there is none. */
VG_MUST_USE vg_status vg_journal_replay(vg_work *work, size_t *replayed);

/* Whether the folder is the journal of this site. */
bool vg_journal_belongs(const char *folder, int64_t site_id);

/* Adds the entries of another folder to the site's journal. */
VG_MUST_USE vg_status vg_journal_merge(const vg_config *config, const char *folder);
