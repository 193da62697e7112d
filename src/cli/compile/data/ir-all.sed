# Repairs to the LLVM IR that flang makes for any device.

# flang marks every access in a `simd` loop as independent of the other iterations, also those to the one private copy
# of a reduction's variable. Where that copy stays in memory, the vectorised loop keeps only one lane's sum.
# Without the mark, LLVM vectorises what it can prove.
/^!/s/"llvm\.loop\.parallel_accesses"/"ferry.ignored"/

# With -g, the helpers of an array's reduction have no debug information of their own, but source lines of the kernel.
# Once they are inlined elsewhere, LLVM rejects the module.
/^define [^!]*$/,/^}/s/, !dbg ![0-9]+//

# For an atomic update of a complex number, flang passes the size of a pointer, so the imaginary part is lost.
# The line after the call loads the value, and tells its type.
/call .*@__atomic_(load|compare_exchange)\(i64 8,/{
    N
    /\n.* load \{ double, double \}/s/\(i64 8,/(i64 16,/
    /\n.* load \{ x86_fp80, x86_fp80 \}/s/\(i64 8,/(i64 32,/
    P
    D
}
