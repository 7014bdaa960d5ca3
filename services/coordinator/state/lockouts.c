#include "services/coordinator/state/lockouts.h"

enum {
    LONGEST_LOCKOUT_SECONDS = 3600,
    SLOW_TURN_US = 500 * 1000,
    LONGEST_WAIT_US = 4 * SLOW_TURN_US,
    SLOWED_FOR_US = 30 * G_USEC_PER_SEC, /* after the last failure */
};

typedef struct {
    int64_t failures, rounds, until, touched;
} tally;

vg_claim vg_claim_of_subject(vg_work *work, int64_t subject, const char *door) {
    return (vg_claim){VG_TAG(work, "subject", vg_span_of(subject)), subject, door};
}

static vg_status load(vg_work *work, vg_claim claim, tally *count) {
    const vg_value *row;
    VG_TRY(vg_query_row(
        &work->tx,
        VG_SQL("SELECT failures, rounds, until, touched FROM lockouts WHERE claim_tag = $1 AND door = $2",
               claim.tag, vg_text(claim.door)),
        &row));
    *count = row ? (tally){row[0].number, row[1].number, row[2].number, row[3].number} : (tally){0};
    return vg_ok();
}

static vg_status save(vg_work *work, vg_claim claim, tally count) {
    return vg_execute(
        &work->tx, VG_SQL("INSERT INTO lockouts VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (claim_tag, door)"
                          " DO UPDATE SET failures = $3, rounds = $4, until = $5, touched = $6",
                          claim.tag, vg_text(claim.door), vg_number(count.failures), vg_number(count.rounds),
                          vg_number(count.until), vg_number(count.touched)));
}

static vg_status forget(vg_work *work, vg_claim claim) {
    return vg_execute(&work->tx, VG_SQL("DELETE FROM lockouts WHERE claim_tag = $1 AND door = $2", claim.tag,
                                        vg_text(claim.door)));
}

vg_status vg_lockout_count(vg_work *work, vg_claim claim, bool accepted, int64_t *locked_until, bool *began) {
    const vg_config *config = work->site->config;
    *locked_until = 0;
    *began = false;
    if (!config->lockout_attempts)
        return vg_ok();
    tally count;
    VG_TRY(load(work, claim, &count));
    if (count.until > work->now) {
        *locked_until = count.until;
        return vg_ok();
    }
    if (accepted)
        return count.touched ? forget(work, claim) : vg_ok();
    count.touched = work->now;
    if ((*began = ++count.failures >= config->lockout_attempts)) {
        int64_t seconds = (int64_t)config->lockout_seconds << CLAMP(count.rounds, 0, 12);
        count = (tally){0, count.rounds + 1,
                        work->now + MIN(seconds, LONGEST_LOCKOUT_SECONDS) * G_USEC_PER_SEC, work->now};
    }
    return save(work, claim, count);
}

vg_status vg_lockouts_clear(vg_work *work, int64_t subject) {
    return vg_execute(&work->tx, VG_SQL("DELETE FROM lockouts WHERE claim_tag = $1",
                                        vg_claim_of_subject(work, subject, "").tag));
}

/* A door's own failures are counted under the claim of nobody. Its `until` is the last turn booked. */
static vg_status load_door(vg_work *work, const char *door, vg_claim *claim, tally *count) {
    *claim = vg_claim_of_subject(work, 0, door);
    VG_TRY(load(work, *claim, count));
    if (count->touched + SLOWED_FOR_US < work->now)
        count->failures = 0;
    return vg_ok();
}

vg_status vg_door_count(vg_work *work, const char *door, bool identified, bool *began) {
    int attempts = work->site->config->lockout_attempts;
    vg_claim claim;
    tally count;
    VG_TRY(load_door(work, door, &claim, &count));
    *began = false;
    if (identified || !attempts)
        return count.touched ? forget(work, claim) : vg_ok();
    count.touched = work->now;
    if ((*began = ++count.failures == attempts))
        count.until = work->now;
    return save(work, claim, count);
}

vg_status vg_door_is_slowed(vg_work *work, const char *door, bool *slowed) {
    int attempts = work->site->config->lockout_attempts;
    vg_claim claim;
    tally count;
    VG_TRY(load_door(work, door, &claim, &count));
    *slowed = attempts && count.failures >= attempts;
    return vg_ok();
}

vg_status vg_door_take_turn(vg_work *work, const char *door, int64_t *wait_us) {
    vg_claim claim;
    tally count;
    VG_TRY(load_door(work, door, &claim, &count));
    count.until = MAX(work->now, count.until + SLOW_TURN_US);
    if ((*wait_us = count.until - work->now) > LONGEST_WAIT_US)
        return vg_fail(VG_RESOURCE_EXHAUSTED,
                       "this door is slowed after failed identifications: try again in a moment");
    return save(work, claim, count);
}
