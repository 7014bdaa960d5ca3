/* Hot loops are written once and compiled for each instruction set; the loader picks one at start-up. */
#pragma once

#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VG_HOT __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VG_HOT
#endif

/* For the helpers of a VG_HOT function, which take on its instruction set only by being inlined. */
#define VG_INLINE static inline __attribute__((always_inline))
