# Repairs to the LLVM IR that flang makes for any device.

# flang marks every access in a `simd` loop as independent of the other iterations, also those to the one private copy
# of a reduction's variable. Where that copy stays in memory, the vectorised loop keeps only one lane's sum.
# Without the mark, LLVM vectorises what it can prove.
/^!/s/"llvm\.loop\.parallel_accesses"/"ferry.ignored"/

# With -g, the helpers of an array's reduction have no debug information of their own, but source lines of the kernel.
# Once they are inlined elsewhere, LLVM rejects the module.
/^define [^!]*$/,/^}/s/, !dbg ![0-9]+//
