/* The ROI is halved and taken to logarithms, so that lighting becomes an offset. Six filters then measure how
 * much each place looks like a dark line of each direction. Only the direction is kept, not the contrast: a
 * faint vein counts as much as a deep crease. Last, each channel loses its local mean, which is the general
 * flow of lines that all hands share. */
#include "services/feature/vein_filter.h"

#include "common/base/simd.h"
#include "services/feature/pattern.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    SIDE = VG_ROI_SIDE / 2,
    DIRECTIONS = 6,
    REACH = 6,
    TAPS = ((2 * REACH + 1) * (2 * REACH + 1) - 1) / 2, /* one of each pair of opposite offsets */
    LANES = 8,
    SATURATED = 254,
    FEWEST_SEEN = SIDE * SIDE * 2 / 5,
};
/* Standard deviations, in pixels of the halved ROI and then in cells. */
static const float LINE_WIDTH = 0.9f;
static const float LINE_LENGTH = 2.2f;
static const float FLOW_WIDTH = 2.5f;
static const float FAINTEST_LINE = 0.1f;
static const float FILL_WIDTH = 2.3f;
static const float ANTI_ALIAS = 0.5f;
/* At the ROI's rim the filters see a mirror image, which makes all palms a little alike there. */
static const float RIM_WEIGHT = 0.65f;
/* The root mean square that the code is scaled to: VG_CODE_LIMIT then clips one value in 200. */
static const float CODE_SPREAD = 2.7f;

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

static struct {
    struct {
        int x, y;
        float weights[DIRECTIONS];
    } taps[TAPS];
    int tap_count;
    float harmonics[DIRECTIONS][VG_CODE_CHANNELS];
    float logarithms[4 * UINT8_MAX + 1]; /* of the sum of four pixels */
} bank;

/* The second derivative across an elongated Gaussian. */
static void design_filter(int direction) {
    float angle = (float)M_PI * direction / DIRECTIONS, envelopes[TAPS], envelope_sum = 1, weight_sum = -1;
    for (int i = 0; i < bank.tap_count; i++) {
        float across = (bank.taps[i].x * cosf(angle) + bank.taps[i].y * sinf(angle)) / LINE_WIDTH;
        float along = (bank.taps[i].y * cosf(angle) - bank.taps[i].x * sinf(angle)) / LINE_LENGTH;
        envelopes[i] = expf(-(across * across + along * along) / 2);
        bank.taps[i].weights[direction] = (across * across - 1) * envelopes[i];
        envelope_sum += 2 * envelopes[i];
        weight_sum += 2 * bank.taps[i].weights[direction];
    }
    for (int i = 0; i < bank.tap_count; i++)
        bank.taps[i].weights[direction] =
            (bank.taps[i].weights[direction] - envelopes[i] * weight_sum / envelope_sum) / envelope_sum;
    for (int c = 0; c < VG_CODE_CHANNELS; c++)
        bank.harmonics[direction][c] = (c % 2 ? sinf : cosf)((c < 2 ? 2 : 4) * angle);
}

static void design_bank(void) {
    for (int y = 0; y <= REACH; y++)
        for (int x = y ? -REACH : 1; x <= REACH; x++)
            if (x * x + y * y <= REACH * REACH) {
                bank.taps[bank.tap_count].x = x;
                bank.taps[bank.tap_count++].y = y;
            }
    for (int direction = 0; direction < DIRECTIONS; direction++)
        design_filter(direction);
    /* The offset keeps the sensor's noise from being magnified in the dark. */
    for (size_t sum = 0; sum < G_N_ELEMENTS(bank.logarithms); sum++)
        bank.logarithms[sum] = logf(sum / 4.0f + 8);
}

/* Writes the logarithm where there is unsaturated palm, and marks those places in `seen`. Returns how many.
 */
static int halve(const vg_roi *roi, vg_plane *image, vg_plane *seen) {
    int count = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            const uint8_t *above = roi->pixels + 2 * y * VG_ROI_SIDE + 2 * x, *below = above + VG_ROI_SIDE;
            int sum = above[0] + above[1] + below[0] + below[1];
            if (above[0] && above[1] && below[0] && below[1] && sum < 4 * SATURATED) {
                vg_plane_row(image, y)[x] = bank.logarithms[sum];
                vg_plane_row(seen, y)[x] = 1;
                count++;
            }
        }
    return count;
}

static vg_plane blurred(const vg_plane *plane, float sigma) {
    vg_plane copy = vg_plane_new(plane->width, plane->height, plane->margin);
    for (int y = 0; y < plane->height; y++)
        memcpy(vg_plane_row(&copy, y), vg_plane_row(plane, y), plane->width * sizeof(float));
    vg_plane_blur(&copy, sigma);
    return copy;
}

/* Continues the palm smoothly into what was not seen, whose edge would otherwise be the strongest line, and
 * then gives up the pixels next to that edge too. */
static void fill_holes(vg_plane *image, vg_plane *seen) {
    g_auto(vg_plane) sums = blurred(image, FILL_WIDTH);
    g_auto(vg_plane) weights = blurred(seen, FILL_WIDTH);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            float weight = vg_plane_row(&weights, y)[x];
            if (!vg_plane_row(seen, y)[x] && weight > 0)
                vg_plane_row(image, y)[x] = vg_plane_row(&sums, y)[x] / weight;
            if (weight < 0.8f)
                vg_plane_row(seen, y)[x] = 0;
        }
}

/* The filters' responses, as harmonics of the direction, and the length of those four numbers. */
typedef struct {
    float channels[VG_CODE_CHANNELS][SIDE][SIDE], strength[SIDE][SIDE];
} line_map;

VG_HOT static void filter_row(const vg_plane *image, const vg_plane *seen, int y, line_map *lines) {
    float responses[DIRECTIONS][SIDE];
    for (int x = 0; x < SIDE; x += LANES) {
        const float *centre = vg_plane_row(image, y) + x;
        lanes sums[DIRECTIONS] = {0}, twice_centre = 2 * *(const lanes *)centre;
        /* The filters are symmetric and sum to zero, so each tap is a second difference that all six share.
         */
        for (int i = 0; i < bank.tap_count; i++) {
            ptrdiff_t offset = bank.taps[i].y * image->stride + bank.taps[i].x;
            lanes curve =
                *(const lanes *)(centre + offset) + *(const lanes *)(centre - offset) - twice_centre;
            for (int d = 0; d < DIRECTIONS; d++)
                sums[d] += bank.taps[i].weights[d] * curve;
        }
        for (int d = 0; d < DIRECTIONS; d++)
            *(lanes *)&responses[d][x] = sums[d] * *(const lanes *)(vg_plane_row(seen, y) + x);
    }
    for (int x = 0; x < SIDE; x++) {
        float energy = 0;
        for (int c = 0; c < VG_CODE_CHANNELS; c++) {
            float sum = 0;
            for (int d = 0; d < DIRECTIONS; d++)
                sum += bank.harmonics[d][c] * MAX(responses[d][x], 0.0f);
            lines->channels[c][y][x] = sum;
            energy += sum * sum;
        }
        lines->strength[y][x] = sqrtf(energy);
    }
}

static float mean_strength(const line_map *lines, int seen_count) {
    float total = 0;
    for (int y = 0; y < SIDE; y++)
#pragma omp simd reduction(+ : total)
        for (int x = 0; x < SIDE; x++)
            total += lines->strength[y][x];
    return total / seen_count;
}

/* One channel on the code's grid, without its contrast. Lines much weaker than `faintest` fade out. */
VG_HOT static vg_plane gather_cells(const line_map *lines, int channel, float faintest) {
    g_auto(vg_plane) directions = vg_plane_new(SIDE, SIDE, 2);
    for (int y = 0; y < SIDE; y++) {
        float *restrict row = vg_plane_row(&directions, y);
        for (int x = 0; x < SIDE; x++)
            row[x] = lines->channels[channel][y][x] / (lines->strength[y][x] + faintest);
    }
    vg_plane_blur(&directions, ANTI_ALIAS);
    vg_plane cells = vg_plane_new(VG_CODE_SIDE, VG_CODE_SIDE, REACH);
    for (int y = 0; y < VG_CODE_SIDE; y++) {
        const float *above = vg_plane_row(&directions, 2 * y), *below = above + directions.stride;
        float *restrict row = vg_plane_row(&cells, y);
        for (int x = 0; x < VG_CODE_SIDE; x++)
            row[x] = (above[2 * x] + above[2 * x + 1] + below[2 * x] + below[2 * x + 1]) / 4;
    }
    for (int i = 0, last = VG_CODE_SIDE - 1; i <= last; i++) {
        vg_plane_row(&cells, 0)[i] *= RIM_WEIGHT;
        vg_plane_row(&cells, last)[i] *= RIM_WEIGHT;
        vg_plane_row(&cells, i)[0] *= RIM_WEIGHT;
        vg_plane_row(&cells, i)[last] *= RIM_WEIGHT;
    }
    return cells;
}

/* Returns the share of the cells' energy that lay in the flow: near 1 for stripes. */
VG_HOT static float encode(const line_map *lines, const vg_plane *seen, float faintest, vg_vein_code *code) {
    float values[VG_CODE_SIDE][VG_CODE_SIDE][VG_CODE_CHANNELS] = {0}, kept = 1e-9f, flowing = 0, count = 0;
    for (int c = 0; c < VG_CODE_CHANNELS; c++) {
        g_auto(vg_plane) cells = gather_cells(lines, c, faintest);
        g_auto(vg_plane) flow = blurred(&cells, FLOW_WIDTH);
        for (int y = 0; y < VG_CODE_SIDE; y++) {
            const float *above = vg_plane_row(seen, 2 * y), *below = above + seen->stride;
            const float *cell_row = vg_plane_row(&cells, y), *flow_row = vg_plane_row(&flow, y);
#pragma omp simd reduction(+ : kept, flowing, count)
            for (int x = 0; x < VG_CODE_SIDE; x++) {
                float whole = above[2 * x] * above[2 * x + 1] * below[2 * x] * below[2 * x + 1];
                values[y][x][c] = whole * (cell_row[x] - flow_row[x]);
                kept += values[y][x][c] * values[y][x][c];
                flowing += whole * flow_row[x] * flow_row[x];
                count += whole;
            }
        }
    }
    float gain = CODE_SPREAD * sqrtf(count / kept);
    for (int i = 0; i < VG_CODE_VALUES; i++) {
        int value = (int)(gain * ((const float *)values)[i] + 1024.5f) - 1024;
        ((int8_t *)code->cells)[i] = (int8_t)CLAMP(value, -VG_CODE_LIMIT, VG_CODE_LIMIT);
    }
    code->redundancy = vg_code_redundancy(code);
    return flowing / (flowing + kept);
}

bool vg_vein_code_of(const vg_roi *roi, vg_vein_code *code) {
    static pthread_once_t designed = PTHREAD_ONCE_INIT;
    pthread_once(&designed, design_bank);

    g_auto(vg_plane) image = vg_plane_new(SIDE, SIDE, REACH);
    g_auto(vg_plane) seen = vg_plane_new(SIDE, SIDE, REACH);
    int seen_count = halve(roi, &image, &seen);
    if (seen_count < FEWEST_SEEN || !vg_has_relief(&image, &seen))
        return false;
    if (seen_count < SIDE * SIDE)
        fill_holes(&image, &seen);
    vg_plane_mirror(&image);

    g_autofree line_map *lines = g_new(line_map, 1);
    for (int y = 0; y < SIDE; y++)
        filter_row(&image, &seen, y, lines);
    float faintest = FAINTEST_LINE * mean_strength(lines, seen_count) + 1e-9f;
    return vg_is_irregular(code, encode(lines, &seen, faintest, code));
}
