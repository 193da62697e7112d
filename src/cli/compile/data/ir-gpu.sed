# Repairs to the LLVM IR that flang makes for a GPU.

# A GPU's lanes are its threads, so forcing `simd` loops into vectors only costs registers.
/^!/s/"llvm\.loop\.vectorize\.enable"/"ferry.ignored"/

# flang exports every procedure and type description, so the link would have to keep those that no kernel uses, and
# find all that they refer to. Kernels are marked `protected`, and stay so.
/^define /{
    / (internal|private|hidden|protected) /!s/^define ((linkonce|weak)(_odr)? )?/&hidden /
}
/^@_Q/s/^([^ ]* = (linkonce|linkonce_odr) )(constant|global|addrspace)/\1hidden \3/
