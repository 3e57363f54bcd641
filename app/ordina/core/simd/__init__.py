"""Explicit SIMD vectors for Numba kernels. This is the only package that uses llvmlite or Numba's internals.

Why it exists
-------------
LLVM auto-vectorizes only an innermost loop. Accumulators that span several loops then live in memory, and on short
rows the loop's prologue and remainder take most of the time. This package adds a Numba type for a fixed-width vector,
so that a kernel can keep its accumulators in registers and choose which loop runs across the lanes.

Using it
--------
Vectors exist only in compiled code, and are annotated as `SimdVector`. They support `+`, `+=`, binary `-`, `*`, `/`,
`abs`, `>` and `>=`. A scalar operand is broadcast. A comparison returns a mask, for `select_lanes` or `pack_mask`::

    total = create_zero_vector()
    for index in range(0, len(values), LANE_COUNT):
        vector = load_vector(values, index)
        total += select_lanes(vector > 0, vector, 0)
    positive_sum = sum_lanes(total)

Loads and stores take a flat index into a C-contiguous array of any rank, and check no bounds. `float32` and `float64`
each have their own `LANE_COUNT`, loads and stores; one expression cannot mix their vectors.

========== ==========================================================================================================
`vectors`  The Numba type, the operators, and the helpers that define operations
`float32`  16 lanes, unmasked memory access and full fast-math, for searches and screening passes
`float64`  8 or 32 lanes, masked memory access and IEEE semantics apart from fused multiply-add, for reported values
`bits`     Scalar bit operations
`target`   The processor that Numba compiles for
========== ==========================================================================================================

How it works
------------
A vector is one LLVM value, such as `<16 x float>`. LLVM splits it into as many hardware registers as it needs (two on
AVX2, four on NEON), so no code here names an instruction set. The functions in this package run once, during
compilation: they receive an `llvmlite.ir.IRBuilder` and LLVM values, and emit instructions.

Adding an operation
-------------------
An operation on vectors alone is an emitter, decorated with `register_operation`. It takes the builder and up to three
operands, which arrive already broadcast; kernels call it without the builder::

    @register_operation
    def compute_floor(builder, vector):
        return emit_lanewise_call(builder, "floor", vector)

Names such as `floor` are those of the intrinsics in the LLVM Language Reference. An operation that takes an array, or
no vector, is a Numba `@intrinsic`: it receives argument types, and returns a signature and a function that emits the
code. `float32.load_vector` is the model.

To see the machine code, set `NUMBA_DUMP_ASSEMBLY=1` with an empty `NUMBA_CACHE_DIR`. `NUMBA_CPU_NAME=generic` compiles
for the baseline instruction set. The distance and NMDS tests compare the kernels with independent oracles, and are the
ones to run after a change here or an upgrade of Numba.
"""
