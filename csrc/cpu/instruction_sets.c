#include "instruction_sets.h"

#include <string.h>

#define BOTH(name, set)                                                                            \
    { name##_##set, name##_single_##set }
#define KERNELS(set)                                                                               \
    BOTH(gw_sum_pair_tile, set), BOTH(gw_sum_leaf_tile, set), BOTH(gw_recentre_span, set),         \
        gw_fill_table_tile_##set, gw_carry_wave_line_##set, BOTH(gw_convolve_tile, set),           \
        BOTH(gw_transform_line_span, set), gw_locate_span_##set, gw_gather_span_##set,             \
        gw_deposit_span_##set, gw_sum_gravity_tile_##set

static const gw_instruction_set all_sets[] = {
    {"portable", KERNELS(portable)},
#ifdef __x86_64__
    {"avx2", KERNELS(avx2)},
    {"avx512", KERNELS(avx512)},
#endif
};

static const gw_instruction_set *_Atomic chosen;

int gw_instruction_sets(const gw_instruction_set **sets) {
    *sets = all_sets;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? 3 : 2;
#endif
    return 1;
}

const gw_instruction_set *gw_current_instruction_set(void) {
    const gw_instruction_set *sets;
    int count = gw_instruction_sets(&sets);
    return chosen ? chosen : &sets[count - 1];
}

bool gw_choose_instruction_set(const char *name) {
    const gw_instruction_set *sets;
    for (int i = gw_instruction_sets(&sets) - 1; i >= 0; i--) {
        if (strcmp(sets[i].name, name) == 0) {
            chosen = &sets[i];
            return true;
        }
    }
    return false;
}
