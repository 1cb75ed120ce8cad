/* One line of a spectrum's plane waves, at some layers. Lanes hold neighbouring columns. */
#include "cpu/instruction_sets.h"
#include "formula/plane_waves.h"

enum { TILE = 256 }; /* columns */

typedef struct {
    double re[TILE], im[TILE];
} tile;

/* Zeros fill the last vector. */
GW_INLINE void load_tile(tile *to, gw_values from, int64_t step, int count) {
    for (int i = 0; i < count; i++) {
        gw_complex value = gw_get(from, i * step);
        to->re[i] = value.re;
        to->im[i] = value.im;
    }
    for (int i = count; i % GW_LANES; i++)
        to->re[i] = to->im[i] = 0;
}

GW_INLINE void store_tile(gw_values to, const tile *from, int count) {
    for (int i = 0; i < count; i++)
        gw_put(to, i, (gw_complex){from->re[i], from->im[i]});
}

GW_INLINE gw_phasor lanes_at(const tile *from, int i) {
    return (gw_phasor){gw_load_real(from->re + i), gw_load_real(from->im + i)};
}

GW_INLINE void set_lanes(tile *to, int i, gw_phasor value) {
    __builtin_memcpy(to->re + i, &value.re, sizeof value.re);
    __builtin_memcpy(to->im + i, &value.im, sizeof value.im);
}

GW_INLINE gw_phasor plus(gw_phasor a, gw_phasor b) {
    return (gw_phasor){a.re + b.re, a.im + b.im};
}

GW_INLINE void carry_tile(const gw_plane_waves *job, int64_t line, int64_t column,
                          int64_t first_layer, int64_t end_layer, bool damped) {
    const gw_complex u = gw_row_sine(job, line), zero = {0, 0};
    gw_values amplitudes = gw_values_from(job->spectrum, line * job->columns + column);
    int count = (int)GW_MIN(TILE, job->columns - column);
    tile sines = {0}, excesses, spectrum, waves;
    load_tile(&sines, (gw_values){(void *)(job->column_sines + column), false}, 1, count);
    for (int i = 0; i < GW_CEIL_DIV(count, GW_LANES) * GW_LANES; i++) {
        gw_complex excess = gw_axial_excess(u, (gw_complex){sines.re[i], sines.im[i]}, damped);
        excesses.re[i] = excess.re;
        excesses.im[i] = excess.im;
    }
    if (job->transposed && !job->adds)
        load_tile(&spectrum, (gw_values){(void *)&zero, false}, 0, count);
    else
        load_tile(&spectrum, amplitudes, 1, count);

    for (int64_t number = first_layer; number < end_layer; number++) {
        const gw_layer layer = job->layers[number];
        gw_values at = gw_wave_at(job, number, line, column);
        if (job->transposed)
            load_tile(&waves, at, !job->summed, count);
        gw_phasor sum = {{0}, {0}};
        for (int i = 0; i < count; i += GW_LANES) {
            gw_phasor wave = gw_carried(lanes_at(job->transposed ? &waves : &spectrum, i), &layer,
                                        u, lanes_at(&sines, i), lanes_at(&excesses, i), damped);
            if (job->transposed)
                set_lanes(&spectrum, i, plus(lanes_at(&spectrum, i), wave));
            else if (job->summed)
                sum = plus(sum, wave);
            else
                set_lanes(&waves, i, wave);
        }
        if (!job->transposed && job->summed) {
            gw_complex total = column ? gw_get(at, 0) : zero;
            for (int lane = 0; lane < GW_LANES; lane++)
                total = (gw_complex){total.re + sum.re[lane], total.im + sum.im[lane]};
            gw_put(at, 0, total);
        } else if (!job->transposed) {
            store_tile(at, &waves, count);
        }
    }
    if (job->transposed)
        store_tile(amplitudes, &spectrum, count);
}

void GW_NAME_FOR(gw_carry_wave_line, GW_SET)(const gw_plane_waves *shared, int64_t line,
                                             int64_t first_layer, int64_t end_layer) {
    const gw_plane_waves job = *shared; /* stores cannot alias a local */
    for (int64_t column = 0; column < job.columns; column += TILE) {
        if (job.damped)
            carry_tile(&job, line, column, first_layer, end_layer, true);
        else
            carry_tile(&job, line, column, first_layer, end_layer, false);
    }
}
