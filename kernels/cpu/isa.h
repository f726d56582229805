/* One build must run on any compute node, so wider instructions are chosen at run time. */
#ifndef KERNELS_CPU_ISA_H
#define KERNELS_CPU_ISA_H

/* Defines `name` as the inlined `body`, in the widest instructions that the CPU has. target_clones
 * cannot ask for AVX2 and FMA together, and with FMA alone a loop that reckons with its index runs
 * at half width. The sanitizers get the plain instructions, which no other test would run.
 * A `body` that is a macro may name VECTOR_BYTES. */
#if defined(__x86_64__) && !defined(__NVCOMPILER) && !defined(__SANITIZE_ADDRESS__)
#define FOR_EACH_ISA(name, body, parameters, arguments)                                            \
    __attribute__((target("avx512f,fma"))) static void name##_avx512 parameters {                  \
        enum { VECTOR_BYTES = 64 };                                                                \
        body arguments;                                                                            \
    }                                                                                              \
    __attribute__((target("avx2,fma"))) static void name##_avx2 parameters {                       \
        enum { VECTOR_BYTES = 32 };                                                                \
        body arguments;                                                                            \
    }                                                                                              \
    static void name parameters {                                                                  \
        enum { VECTOR_BYTES = 16 };                                                                \
        if (__builtin_cpu_supports("avx512f"))                                                     \
            name##_avx512 arguments;                                                               \
        else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))                  \
            name##_avx2 arguments;                                                                 \
        else                                                                                       \
            body arguments;                                                                        \
    }
#else
#define FOR_EACH_ISA(name, body, parameters, arguments)                                            \
    static void name parameters {                                                                  \
        enum { VECTOR_BYTES = 16 };                                                                \
        body arguments;                                                                            \
    }
#endif

#endif
