#include "instruction_sets.h"

#include <string.h>

static const gw_instruction_set all_sets[] = {
    {"portable", gw_sum_pair_tile_portable, gw_fill_table_tile_portable, gw_convolve_tile_portable},
#ifdef __x86_64__
    {"avx2", gw_sum_pair_tile_avx2, gw_fill_table_tile_avx2, gw_convolve_tile_avx2},
    {"avx512", gw_sum_pair_tile_avx512, gw_fill_table_tile_avx512, gw_convolve_tile_avx512},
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
