/* Seeded pseudo-random numbers (SplitMix64) for simulation and training. Never for keys or challenges. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} vg_random;

static inline uint64_t vg_random_next(vg_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

/* Streams of one seed are independent, so work can be split over threads and still repeat. */
static inline vg_random vg_random_seeded(uint64_t seed, uint64_t stream) {
    vg_random random = {seed};
    random.state = vg_random_next(&random) ^ stream;
    random.state = vg_random_next(&random);
    return random;
}

/* Uniform in [low, high). */
static inline float vg_random_between(vg_random *random, float low, float high) {
    return low + (high - low) * (float)(vg_random_next(random) >> 40) * 0x1p-24f;
}

/* Uniform among 0 .. count - 1. */
static inline uint32_t vg_random_below(vg_random *random, uint32_t count) {
    return (uint32_t)((vg_random_next(random) >> 32) * count >> 32);
}

static inline float vg_random_normal(vg_random *random) {
    float radius = sqrtf(-2 * logf(1 - vg_random_between(random, 0, 1)));
    return radius * cosf(vg_random_between(random, 0, 2 * (float)M_PI));
}
