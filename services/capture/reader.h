/* A camera with its lights, and the work of getting one good frame of a palm from them. Thread-safe. */
#pragma once

#include "common/challenge/challenge.h"
#include "common/hand/advice.h"
#include "services/capture/lights.h"

typedef struct vg_reader vg_reader;

/* Checks a [device] section's settings, which are not kept. Hardware that is absent is no failure yet. */
VG_MUST_USE vg_status vg_reader_open(const char *driver, GHashTable *settings, vg_reader **reader);
void vg_reader_free(vg_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(vg_reader, vg_reader_free)

/* Puts the lights out and starts the camera, so that the first capture need not. Not thread-safe. */
VG_MUST_USE vg_status vg_reader_connect(vg_reader *reader);

/* Numbered as veingate.v1.Want. */
typedef enum {
    VG_WANT_PALM,
    VG_WANT_REMOVAL, /* answered by VG_ADVICE_NO_HAND once the hand has gone, else VG_ADVICE_REMOVE_HAND */
    VG_WANT_ANY_FRAME,
} vg_want;

/* All zero asks for a palm that is there already, with no challenge. */
typedef struct {
    vg_want want;
    const vg_challenge
        *challenges; /* one of each vg_challenge_kind, for the lights to choose from; or NULL */
    int wait_ms;     /* for the device to be free, and then for the hand */

    /* Answer as soon as there is other advice than `shown`. */
    bool guided;
    vg_advice shown;

    /* Other holders wait while a capture runs and, after one that is guided or says `keep`, for a moment
     * more. A later turn of the same holder ends an earlier one with VG_ABORTED. */
    const char *holder;
    int64_t turn;
    bool keep;

    vg_status (*check)(void *context); /* called between frames; a failure ends the capture. May be NULL */
    void *context;
} vg_capture_order;

/* Declare it as `g_auto(vg_capture) capture = {0};`. */
typedef struct {
    vg_advice advice; /* if set, there are no frames */
    vg_image best;
    bool subtracted;                           /* room light was taken out of it */
    vg_frame frames[VG_CHALLENGE_MOST_LEVELS]; /* as the camera gave them; `best` was made from these alone */
    size_t count;
    bool unlit;      /* the device has no light to control */
    bool challenged; /* there is a frame for each level of the challenge of this kind: */
    vg_challenge_kind kind;
    vg_camera_info camera;
} vg_capture;

void vg_capture_clear(vg_capture *capture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(vg_capture, vg_capture_clear)

/* Uses no frame from before the call, and leaves the lights off however it ends. It fails with
 * VG_RESOURCE_EXHAUSTED if another holder keeps the device for the whole wait. */
VG_MUST_USE vg_status vg_reader_capture(vg_reader *reader, const vg_capture_order *order,
                                        vg_capture *capture);

typedef struct {
    bool busy; /* someone holds it, so nothing below was tried */
    vg_status camera_fault, light_fault;
    vg_camera_info camera;
    bool dimmable;
    float dark, lit; /* the mean grey level with the lights off and on */
} vg_reader_health;

/* Connects to the camera and the lights, and takes a frame with them off and one with them on. */
vg_reader_health vg_reader_examine(vg_reader *reader);

const vg_lights *vg_reader_lights(const vg_reader *reader);
