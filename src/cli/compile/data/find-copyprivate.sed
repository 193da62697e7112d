# Prints the regions and procedures that have a `copyprivate` clause, from the LLVM IR that flang makes for the host.
/^define /h
/call void @__kmpc_copyprivate\(/{
    g
    s/^[^@]*@(\w+).*/\1/p
}
