# Repairs to the LLVM IR that flang makes for NVIDIA.

# ptxas refuses full debug information for optimised code. It accepts source lines alone.
/^!/s/emissionKind: (FullDebug|LineTablesOnly)/emissionKind: DebugDirectivesOnly/

# The back end has no maths library to call for these intrinsics, so name libdevice's functions.
/@llvm\./{
    s/@llvm\.(a?(sin|cos|tan)h?|atan2|exp(2|10)?|log(2|10)?|powi?)\.f64(\.i32)?\(/@__nv_\1(/
    s/@llvm\.(a?(sin|cos|tan)h?|atan2|exp(2|10)?|log(2|10)?|powi?)\.f32(\.i32)?\(/@__nv_\1f(/
}

# Nor for the one behind nint. Define a function in its place.
/@llvm\.lround\./{
    s/@llvm\.lround\./@ferry.nint./
    s/^declare.* (i[0-9]+) (@ferry\.nint\.i[0-9]+\.(f[0-9]+))\((float|double)\).*/\
define internal \1 \2(\4 %x) alwaysinline {\
    %whole = call \4 @llvm.round.\3(\4 %x)\
    %result = fptosi \4 %whole to \1\
    ret \1 %result\
}/
}

# PTX's variables cannot refer to each other in a circle, as the description of a type with a component of that same
# type does. Ferry's device library reads the address 1 as "the type that has this component".
/^@_Q\w*EX(c|di)X/{
    :nextReference
    s/^(@(_Q\w*E)X(c|di)X([a-z0-9_]+)[X ].* ptr )@\2XdtX\4([, ])/\1inttoptr (i64 1 to ptr)\5/
    t nextReference
}

# The name of a critical section's lock has dots, which PTX forbids. This is clang's name for it.
s/@\.gomp_critical_user_(\w*)\.var/@"_gomp_critical_user_\1$var"/
