#include "common/store/schema.h"

#include "common/store/driver.h"

#include <inttypes.h>

const char *const vg_tables[] = {"site",        "subjects",     "badges",    "memberships", "palms",
                                 "samples",     "vectors",      "templates", "changes",     "models",
                                 "sensors",     "doors",        "lockouts",  "events",      "requests",
                                 "authorities", "certificates", NULL};

/* One script for each version. A released script never changes: add the next one. Times are microseconds
 * since 1970, 0 stands for "none", and a tag is a keyed hash. docs/store.md says what is sealed under what.
 */
static const char *const MIGRATIONS[VG_SCHEMA_VERSION] = {
    "CREATE TABLE schema_versions (version BIGINT PRIMARY KEY);"
    /* One row; services/coordinator/state/work.h explains its columns. */
    "CREATE TABLE site (id BIGINT, epoch BIGINT, revision BIGINT, enrolments BIGINT, last_id BIGINT,"
    "  key_id BIGINT, secret BYTEA, model TEXT, previous_model TEXT, next_model TEXT, model_stage BIGINT,"
    "  model_failure TEXT, pruned_id TEXT, pruned_mac BYTEA, pruned_proof BYTEA);"
    "CREATE TABLE subjects (id BIGINT PRIMARY KEY, name_tag BYTEA NOT NULL UNIQUE, erase_after BIGINT,"
    "  key_id BIGINT, subject_key BYTEA, template_key BYTEA, record BYTEA);"
    "CREATE INDEX subjects_due ON subjects (erase_after) WHERE erase_after > 0;"
    "CREATE TABLE badges (tag BYTEA PRIMARY KEY, subject BIGINT NOT NULL);"
    "CREATE INDEX badges_by_subject ON badges (subject);"
    "CREATE TABLE memberships (subject BIGINT, group_name TEXT, PRIMARY KEY (subject, group_name));"
    "CREATE INDEX memberships_by_group ON memberships (group_name, subject);"
    /* A palm gets a new id whenever its samples change, so nothing cached under an id can be stale. */
    "CREATE TABLE palms (id BIGINT PRIMARY KEY, subject BIGINT NOT NULL, hand BIGINT, UNIQUE (subject, "
    "hand));"
    "CREATE TABLE samples (subject BIGINT, hand BIGINT, id BIGINT, about BYTEA, crop BYTEA,"
    "  PRIMARY KEY (subject, hand, id));"
    /* Apart from the templates, so that a matcher starts without reading those. */
    "CREATE TABLE vectors (model TEXT, palm BIGINT, sealed BYTEA, PRIMARY KEY (model, palm));"
    "CREATE TABLE templates (model TEXT, palm BIGINT, sealed BYTEA, PRIMARY KEY (model, palm));"
    /* The revision at which each subject's palms or groups last changed, or it was erased. */
    "CREATE TABLE changes (subject BIGINT PRIMARY KEY, revision BIGINT NOT NULL UNIQUE);"
    "CREATE TABLE models (id TEXT PRIMARY KEY, sealed BYTEA);"
    "CREATE TABLE sensors (name TEXT PRIMARY KEY, model TEXT, sealed BYTEA);"
    "CREATE TABLE doors (name TEXT PRIMARY KEY, sealed BYTEA);"
    "CREATE TABLE lockouts (claim_tag BYTEA, door TEXT, failures BIGINT, rounds BIGINT, until BIGINT,"
    "  touched BIGINT, PRIMARY KEY (claim_tag, door));"
    "CREATE INDEX lockouts_by_age ON lockouts (touched);"
    "CREATE TABLE events (sequence BIGINT PRIMARY KEY, id TEXT, time BIGINT, subject BIGINT, door TEXT,"
    "  body BYTEA, mac BYTEA);"
    "CREATE INDEX events_by_time ON events (time, sequence);"
    "CREATE INDEX events_by_subject ON events (subject, sequence);"
    "CREATE INDEX events_by_door ON events (door, sequence);"
    "CREATE TABLE requests (tag BYTEA PRIMARY KEY, time BIGINT, subject BIGINT, request_tag BYTEA, response "
    "BYTEA);"
    "CREATE INDEX requests_by_age ON requests (time);"
    "CREATE INDEX requests_by_subject ON requests (subject);"
    "CREATE TABLE authorities (serial BIGINT PRIMARY KEY, issuing BIGINT, certificate TEXT, sealed_key "
    "BYTEA);"
    /* A lineage is a certificate and all its renewals, under the serial of the first. */
    "CREATE TABLE certificates (serial BIGINT PRIMARY KEY, lineage BIGINT, issuer BIGINT, role BIGINT, name "
    "TEXT,"
    "  expires BIGINT, revoked BIGINT);"
    "CREATE INDEX certificates_by_lineage ON certificates (lineage);",
};

static vg_status read_version(vg_tx *tx, int64_t *version) {
    VG_TRY(vg_query_number(
        tx, VG_SQL(vg_store_driver(tx->store)->count_tables_named, vg_text("schema_versions")), version));
    if (*version)
        VG_TRY(vg_query_number(tx, VG_SQL("SELECT MAX(version) FROM schema_versions"), version));
    if (*version < 0 || *version > VG_SCHEMA_VERSION)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the store has schema version %" PRId64 ", from a newer Veingate: upgrade this one",
                       *version);
    return vg_ok();
}

vg_status vg_schema_migrate(vg_tx *tx) {
    int64_t version;
    VG_TRY(read_version(tx, &version));
    for (; version < VG_SCHEMA_VERSION; version++) {
        VG_TRY(vg_store_driver(tx->store)->script(tx->connection, MIGRATIONS[version]));
        VG_TRY(vg_execute(tx, VG_SQL("INSERT INTO schema_versions VALUES ($1)", vg_number(version + 1))));
    }
    return vg_ok();
}

vg_status vg_schema_check(vg_tx *tx) {
    int64_t version;
    VG_TRY(read_version(tx, &version));
    if (version < VG_SCHEMA_VERSION)
        return vg_fail(VG_FAILED_PRECONDITION,
                       "the store is not ready: run `veingate init`, or start a coordinator to migrate it");
    return vg_ok();
}
