/* A cloud-in-cell deposit in fixed point, since integers give the same total in any order.
 *
 * A node's part of a weight is rounded to two signed words, high and low, of about `bits` bits
 * each. The rest of each word is headroom, so the two are summed apart, with no carry, until the
 * bins (the array of words) are drained into 128-bit totals. particles/_bins.py chooses the bits
 * and the layout.
 *
 * A particle adds to 2 << dims words of its cell, numbered slot = 2 corner + word, where the
 * corner's lowest bit stands for the last axis. SIMD lanes hold neighbouring slots, and each four
 * of those are adjacent in memory.
 *
 * Along an axis whose reach equals its step, neighbouring cells share a node's words, and there is
 * one node to spare at the end. Along the others each cell has words for both of its nodes. */
#ifndef GW_DEPOSIT_H
#define GW_DEPOSIT_H

#include <string.h>

#include "cloud.h"
#include "lanes.h"

enum { GW_ADJACENT_SLOTS = 4 };

typedef struct {
    int64_t cell;  /* its first word */
    double weight; /* divided by 2^exponent */
    double fraction[GW_SPACE];
} gw_cloud;

typedef struct {
    double weight, word; /* 2^-exponent and 2^bits */
} gw_deposit_scales;

GW_HOST_DEVICE gw_deposit_scales gw_scales_of(const gw_bins *bins) {
    gw_deposit_scales scales = {ldexp(1.0, -bins->exponent), ldexp(1.0, bins->bits)};
    return scales;
}

/* Also raises *heaviest to |weight|, so call it only for a particle that is not dropped. */
GW_INLINE double gw_scaled_weight(const gw_deposit *job, gw_deposit_scales scales, int64_t particle,
                                  double *heaviest) {
    double weight =
        job->weights ? *(const double *)(job->weights + particle * job->weight_stride) : 1;
    *heaviest = GW_MAX(*heaviest, fabs(weight));
    return weight * scales.weight;
}

GW_INLINE void gw_record_heaviest(const gw_deposit *job, double heaviest) {
    uint64_t bits; /* these sort as the doubles do, if those are positive */
    memcpy(&bits, &heaviest, sizeof bits);
    if (job->mesh.drops)
        gw_atomic_max(&job->slab.findings->heaviest, bits);
}

/* A slot's distance, in words, from its cell's first word. */
GW_INLINE int64_t gw_slot_offset(const gw_bins *bins, int dims, int slot) {
    int64_t offset = slot & 1;
    GW_UNROLL
    for (int a = 0; a < dims; a++)
        offset += (slot >> (dims - a) & 1) * bins->axis[a].reach;
    return offset;
}

/* What a particle adds to a slot. In place of branches, arithmetic on bits that are 0 or 1 picks 1
 * - fraction or fraction, and the high word or the low. Every product that feeds a sum is exact, so
 * a fused multiply-add changes nothing, and every device and instruction set gives the same
 * words. */
GW_INLINE gw_bits gw_slot_word(const gw_cloud *cloud, gw_deposit_scales scales, int dims,
                               int slot) {
    gw_real zero = {0}, portion = cloud->weight - zero;
    GW_UNROLL
    for (int a = dims - 1; a >= 0; a--) {
        gw_real upper = gw_lane_bit(slot, dims - a);
        portion *= (1 - upper) + (2 * upper - 1) * cloud->fraction[a];
    }
    gw_real scaled = portion * scales.word, high = scaled + GW_ROUNDER - GW_ROUNDER;
    gw_real is_low = gw_lane_bit(slot, 0);
    gw_real word = (scaled - is_low * high) * (1 + is_low * (2 * scales.word - 1));
    return gw_bits_of(word + GW_ROUNDER) - gw_bits_of(zero + GW_ROUNDER);
}

/* A node is the lower one of its own cell and the upper one of the cell below. Along an axis where
 * those two have different words it has both, so it has up to eight pairs in each copy. */
GW_INLINE __int128 gw_node_total(const gw_bins *bins, const int64_t *node) {
    int64_t first = 0, to_below[GW_SPACE] = {0};
    int doubled = 0; /* a bit for each such axis */
    GW_UNROLL
    for (int a = 0; a < GW_SPACE; a++) {
        const gw_bin_axis *axis = &bins->axis[a];
        first += node[a] * axis->step;
        to_below[a] = (node[a] > 0 ? -1 : axis->count - 1) * axis->step + axis->reach;
        doubled |= (to_below[a] != 0) << a;
    }

    __int128 high = 0, low = 0;
    for (int corner = 0; corner <= doubled; corner++) {
        if (corner & ~doubled)
            continue;
        const int64_t *words = (const int64_t *)bins->words + first;
        GW_UNROLL
        for (int a = 0; a < GW_SPACE; a++)
            words += (corner >> a & 1) * to_below[a];
        for (int64_t copy = 0; copy < bins->copies; copy++) {
            high += words[copy * bins->copy_size];
            low += words[copy * bins->copy_size + 1];
        }
    }
    return high * ((int64_t)2 << bins->bits) + low;
}

GW_INLINE void gw_unravel_node(const gw_bins *bins, int64_t index, int64_t *node) {
    GW_UNROLL
    for (int a = GW_SPACE - 1; a >= 0; a--) {
        int64_t outer = index / bins->axis[a].count;
        node[a] = index - outer * bins->axis[a].count;
        index = outer;
    }
}

GW_INLINE void gw_drain_node(const gw_drain *job, int64_t index, const int64_t *node) {
    __int128 total = gw_node_total(&job->bins, node);
    __int128 *carried = (__int128 *)job->carried;
    if (!job->out) {
        carried[index] += total;
        return;
    }
    total += carried ? carried[index] : 0;
    int unit = job->bins.exponent - 2 * job->bins.bits - 1;
    *(double *)(job->out + index * job->out_stride) = total ? ldexp((double)total, unit) : 0;
}

#endif
