/* A site's store and keys, and one caller's work on them. All else in this folder acts within a vg_work. */
#pragma once

#include "common/config/config.h"
#include "common/crypto/keyring.h"
#include "common/message/message.h"
#include "common/store/store.h"
#include "services/coordinator/state/names.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

/* Shared by all threads. */
typedef struct {
    const vg_config *config;
    vg_store *store;
    vg_keyring *keys;
    vg_key audit_key;
    atomic_bool needs_scrub; /* something secret was deleted since the last vg_store_scrub */
    pthread_mutex_t lock;    /* guards all below */
    pthread_cond_t committed;
    int64_t seen_epoch, seen_events; /* the furthest that this process has seen the store */
} vg_site;

/* `store` is where the store is, which is config->store but for a move. Close the site on failure too. */
VG_MUST_USE vg_status vg_site_open(const vg_config *config, const char *store, vg_access access,
                                   vg_site **site);
void vg_site_close(vg_site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_site, vg_site_close)

/* Scrubs the store if it needs it. If that fails, it still does. */
void vg_site_scrub(vg_site *site);

/* Waits until this process has seen more than `events` events, or the time has passed. */
void vg_site_await_events(vg_site *site, int64_t events, int milliseconds);

/* The store's one row about the site. Changes to it are saved by the commit. */
typedef struct {
    int64_t id;
    int64_t epoch, revision; /* of the gallery */
    int64_t enrolments;      /* counts them, so that one can tell whether another got in first */
    int64_t last_id;
    int64_t key_id; /* the master key that new keys are wrapped under */
    vg_span secret; /* wrapped */
    const char *model, *previous_model, *next_model;
    int64_t model_stage; /* a PbModelStage */
    const char *model_failure;
    const char *pruned_id; /* the last event that was pruned, its MAC, and a MAC of both */
    vg_span pruned_mac, pruned_proof;
} vg_site_row;

/* Start it as `g_auto(vg_work) work = {site, arena, caller};`. It runs one transaction after another. */
typedef struct {
    vg_site *site;
    vg_arena *arena;
    const char *caller; /* for events */
    vg_tx tx;
    vg_site_row row, stored_row;
    vg_key secret;           /* seals what belongs to no one subject, and keys the tags */
    int64_t now;             /* when the transaction began */
    bool destroyed;          /* it has deleted something secret */
    int64_t events;          /* the sequence number of the last event */
    const PbEvent *decision; /* this transaction's, to be counted once it is stored */
} vg_work;

#define VG_SYSTEM_CALLER "system"

/* Ends any transaction that is open, and begins one. If the store has gone back in time, it is put right
 * first. */
VG_MUST_USE vg_status vg_work_begin(vg_work *work, vg_access access);
VG_MUST_USE vg_status vg_work_commit(vg_work *work);

/* Rolls back. What was read stays valid. */
void vg_work_end(vg_work *work);
void vg_work_clear(vg_work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_work, vg_work_clear)

/* Reads the site's row within a transaction that the caller began on work->tx. */
VG_MUST_USE vg_status vg_work_load(vg_work *work);

/* Wraps work->secret under this master key, which becomes the site's. */
VG_MUST_USE vg_status vg_work_use_master(vg_work *work, int64_t key_id);

/* The same work with its results in another arena, for one step of a long loop. The copy may read, and write
 * anything that leaves the site's row and the log alone. Declare it with g_auto, and never end it. */
typedef vg_work vg_step;
vg_step vg_work_step(const vg_work *work);
void vg_step_clear(vg_step *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_step, vg_step_clear)

/* Ids rise with the clock, so none is drawn again after a restore has undone it. */
int64_t vg_work_new_id(vg_work *work);

/* A keyed hash, by which something can be found without being stored. */
#define VG_TAG(work, purpose, ...)                                                                           \
    vg_blob((vg_span){                                                                                       \
        vg_arena_copy((work)->arena, VG_MAC(&(work)->secret, (purpose), __VA_ARGS__).bytes, sizeof(vg_mac)), \
        sizeof(vg_mac)})

vg_value vg_seal_message(vg_work *work, const vg_key *key, vg_binding binding, const void *message);

/* `message` points to a message pointer. */
VG_MUST_USE vg_status vg_unseal_message(vg_work *work, const vg_key *key, vg_binding binding, vg_value sealed,
                                        const ProtobufCMessageDescriptor *type, void *message);

/* Tells matchers that the subject's palms or groups have changed. */
VG_MUST_USE vg_status vg_work_touch_subject(vg_work *work, int64_t subject);
