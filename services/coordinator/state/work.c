#include "services/coordinator/state/work.h"

#include "common/base/lock.h"
#include "common/log/log.h"
#include "common/metrics/metrics.h"
#include "services/coordinator/state/audit.h"
#include "services/coordinator/state/journal.h"

vg_status vg_site_open(const vg_config *config, const char *store, vg_access access, vg_site **opened) {
    vg_site *site = *opened = g_new(vg_site, 1);
    *site = (vg_site){config, .lock = PTHREAD_MUTEX_INITIALIZER, .committed = PTHREAD_COND_INITIALIZER};
    VG_TRY(vg_keyring_open(config->coordinator_keys, &site->keys));
    int64_t audit_id;
    VG_TRY(vg_keyring_newest(site->keys, VG_KEY_AUDIT, &audit_id));
    VG_TRY(vg_keyring_get(site->keys, VG_KEY_AUDIT, audit_id, &site->audit_key));
    return vg_store_open(store, access, &site->store);
}

void vg_site_close(vg_site *site) {
    if (!site)
        return;
    vg_store_close(site->store);
    vg_keyring_free(site->keys);
    vg_key_wipe(&site->audit_key);
    g_free(site);
}

void vg_site_scrub(vg_site *site) {
    if (atomic_exchange(&site->needs_scrub, false) && vg_store_scrub(site->store).code != VG_OK)
        site->needs_scrub = true;
}

void vg_site_await_events(vg_site *site, int64_t events, int milliseconds) {
    gint64 until = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    VG_HOLD(&site->lock);
    while (site->seen_events <= events && vg_wait_until(&site->committed, &site->lock, until))
        continue;
}

static vg_binding secret_binding(const vg_work *work) {
    return (vg_binding){"site secret", work->row.id};
}

vg_status vg_work_load(vg_work *work) {
    const vg_value *at;
    VG_TRY(vg_query_row(
        &work->tx,
        VG_SQL("SELECT id, epoch, revision, enrolments, last_id, key_id, secret, model,"
               " previous_model, next_model, model_stage, model_failure, pruned_id, pruned_mac, pruned_proof,"
               " (SELECT MAX(sequence) FROM events) FROM site"),
        &at));
    if (!at)
        return vg_fail(VG_UNAVAILABLE, "the store holds no site: if it was moved, restart the services");
    work->row = work->stored_row =
        (vg_site_row){at[0].number,          at[1].number,         at[2].number,  at[3].number,
                      at[4].number,          at[5].number,         at[6].bytes,   vg_value_text(at[7]),
                      vg_value_text(at[8]),  vg_value_text(at[9]), at[10].number, vg_value_text(at[11]),
                      vg_value_text(at[12]), at[13].bytes,         at[14].bytes};
    work->events = at[15].number;
    work->decision = NULL;
    work->now = g_get_real_time();
    g_auto(vg_key) master = {0};
    VG_TRY(vg_keyring_get(work->site->keys, VG_KEY_MASTER, work->row.key_id, &master));
    return vg_unseal_key(&master, secret_binding(work), work->row.secret, &work->secret);
}

vg_status vg_work_use_master(vg_work *work, int64_t key_id) {
    g_auto(vg_key) master = {0};
    VG_TRY(vg_keyring_get(work->site->keys, VG_KEY_MASTER, key_id, &master));
    work->row.key_id = key_id;
    work->row.secret = vg_seal(work->arena, &master, secret_binding(work), vg_span_of(work->secret));
    return vg_ok();
}

static vg_status save_row(vg_work *work) {
    const vg_site_row *row = &work->row;
    return vg_execute(
        &work->tx,
        VG_SQL("UPDATE site SET epoch = $1, revision = $2, enrolments = $3, last_id = $4, key_id = $5,"
               " secret = $6, model = $7, previous_model = $8, next_model = $9, model_stage = $10, "
               "model_failure = $11,"
               " pruned_id = $12, pruned_mac = $13, pruned_proof = $14",
               vg_number(row->epoch), vg_number(row->revision), vg_number(row->enrolments),
               vg_number(row->last_id), vg_number(row->key_id), vg_blob(row->secret), vg_text(row->model),
               vg_text(row->previous_model), vg_text(row->next_model), vg_number(row->model_stage),
               vg_text(row->model_failure), vg_text(row->pruned_id), vg_blob(row->pruned_mac),
               vg_blob(row->pruned_proof)));
}

typedef struct {
    int64_t epoch, events;
} position;

static position furthest_seen(vg_site *site) {
    VG_HOLD(&site->lock);
    return (position){site->seen_epoch, site->seen_events};
}

static void note_seen(const vg_work *work, bool any_epoch) {
    vg_site *site = work->site;
    VG_HOLD(&site->lock);
    if (work->row.epoch == site->seen_epoch ? work->events <= site->seen_events : !any_epoch)
        return;
    site->seen_epoch = work->row.epoch;
    site->seen_events = work->events;
    pthread_cond_broadcast(&site->committed);
}

static void count_decision(vg_arena *arena, const PbEvent *event) {
    vg_record(VG_METRIC_DECISIONS, 1, vg_enum_name(arena, &PbEventKind_type, event->kind),
              event->accepted ? "accepted" : vg_enum_name(arena, &PbReason_type, event->reason));
}

vg_status vg_work_commit(vg_work *work) {
    if (memcmp(&work->row, &work->stored_row, sizeof work->row) != 0)
        VG_TRY(save_row(work));
    VG_TRY(vg_tx_commit(&work->tx));
    if (work->decision)
        count_decision(work->arena, work->decision);
    if (work->destroyed)
        work->site->needs_scrub = true;
    note_seen(work, false);
    return vg_ok();
}

void vg_work_end(vg_work *work) {
    vg_tx_end(&work->tx);
}

void vg_work_clear(vg_work *work) {
    vg_work_end(work);
    vg_key_wipe(&work->secret);
}

static vg_status open_transaction(vg_work *work, vg_access access) {
    vg_work_end(work);
    VG_TRY(vg_tx_begin(work->site->store, access, work->arena, &work->tx));
    return vg_work_load(work);
}

/* Runs at start-up, and whenever the store is not where this process left it. Every write has an event, so a
 * log that has shrunk within an epoch means that the database was put back to an earlier state. */
static vg_status reconcile(vg_site *site, vg_arena *arena) {
    position seen = furthest_seen(site);
    g_auto(vg_work) work = {site, arena, VG_SYSTEM_CALLER};
    VG_TRY(open_transaction(&work, VG_WRITE));
    bool shrunk = work.row.epoch == seen.epoch && work.events < seen.events;
    size_t replayed;
    VG_TRY(vg_journal_replay(&work, &replayed));
    if (shrunk || replayed) {
        vg_log(VG_LOG_WARNING,
               "the store had gone back to an earlier state; %zu journal entries were replayed", replayed);
        work.row.epoch = vg_random_id();
        VG_TRY(vg_audit_note(&work, PB_EVENT_KIND_STORE_CHANGED, 0, "",
                             "found at an earlier state; %zu journal entries replayed", replayed));
    }
    VG_TRY(vg_work_commit(&work));
    vg_record(VG_METRIC_STORE_REWINDS, shrunk || replayed);
    note_seen(&work, true);
    return vg_ok();
}

vg_status vg_work_begin(vg_work *work, vg_access access) {
    for (int attempt = 0; attempt < 3; attempt++) {
        /* Taken before the snapshot, which must then be at least this far. */
        position seen = furthest_seen(work->site);
        VG_TRY(open_transaction(work, access));
        if (work->row.epoch == seen.epoch && work->events >= seen.events) {
            note_seen(work, false);
            return vg_ok();
        }
        vg_work_end(work);
        VG_TRY(reconcile(work->site, work->arena));
    }
    return vg_fail(VG_UNAVAILABLE,
                   "the store keeps going back to an earlier state: is it a lagging replica?");
}

vg_step vg_work_step(const vg_work *work) {
    vg_step step = *work;
    step.arena = step.tx.arena = vg_arena_new();
    return step;
}

void vg_step_clear(vg_step *step) {
    vg_arena_free(step->arena);
    vg_key_wipe(&step->secret);
}

int64_t vg_work_new_id(vg_work *work) {
    enum {
        RANDOM_BITS = 10
    };
    int64_t from_clock = work->now << RANDOM_BITS | (vg_random_id() & ((1 << RANDOM_BITS) - 1));
    return work->row.last_id = MAX(work->row.last_id + 1, from_clock);
}

vg_value vg_seal_message(vg_work *work, const vg_key *key, vg_binding binding, const void *message) {
    return vg_blob(vg_seal(work->arena, key, binding, vg_message_pack(work->arena, message)));
}

vg_status vg_unseal_message(vg_work *work, const vg_key *key, vg_binding binding, vg_value sealed,
                            const ProtobufCMessageDescriptor *type, void *message) {
    vg_span packed;
    VG_TRY(vg_unseal(work->arena, key, binding, sealed.bytes, &packed));
    return vg_message_unpack(work->arena, type, packed, message);
}

vg_status vg_work_touch_subject(vg_work *work, int64_t subject) {
    work->row.revision++;
    return vg_execute(
        &work->tx,
        VG_SQL("INSERT INTO changes VALUES ($1, $2) ON CONFLICT (subject) DO UPDATE SET revision = $2",
               vg_number(subject), vg_number(work->row.revision)));
}
