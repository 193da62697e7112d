# Repairs to the LLVM IR that flang makes for AMD.

# The atomic calls take ordinary pointers, and flang passes offsets into the stack.
/call .*@__atomic_/{
    s/^(  call void @__atomic_load\(.*)ptr addrspace\(5\) %([[:alnum:]_.]+)/\
  %flat.\2 = addrspacecast ptr addrspace(5) %\2 to ptr\
\1ptr %flat.\2/
    s/^(  %(\w+) = call .*)ptr addrspace\(5\) (%[^,]+), ptr addrspace\(5\) (%[^,]+)/\
  %expected.\2 = addrspacecast ptr addrspace(5) \3 to ptr\
  %next.\2 = addrspacecast ptr addrspace(5) \4 to ptr\
\1ptr %expected.\2, ptr %next.\2/
}

# Their results depend on which lanes call them together, so LLVM must not copy a call into two branches.
/^declare .*@__ferry_(isFirstLane|awaitsTurn)\(/s/$/ convergent/
