# For a real to the power of an integer(8), flang calls a function of AMD's library that takes 32 bits, and gives up.
# Call Fortran's runtime instead.
/"math\.fpowi"/{
    s/"math\.fpowi"(\([^)]*\)) <\{(.*: \(f32, i64\))/"fir.call"\1 <{callee = @_FortranAFPow4k, \2/
    s/"math\.fpowi"(\([^)]*\)) <\{(.*: \(f64, i64\))/"fir.call"\1 <{callee = @_FortranAFPow8k, \2/
}
/^"builtin\.module"/a\
func.func private @_FortranAFPow4k(f32, i64) -> f32\
func.func private @_FortranAFPow8k(f64, i64) -> f64

# A lane cannot wait for a lock that another lane of its wavefront holds, so they must enter `critical` one at a time.
# This puts a loop around it, in which the first lane has its turn and leaves; see gpu/locks.c. The hold space lists
# the open sections, each by its indentation and its name, which is not that of any section around it.
/^"builtin\.module"/a\
func.func private @__ferry_isFirstLane() -> i1\
func.func private @__ferry_awaitsTurn(i1) -> i1
/^ *"omp\.critical"\(/{
    s/^( *)"[^@]*(@(\w+))?.*/\1\3\n&/
    G
    h
    x
    s/\n[^\n]*//
    x
    s/^ *(\w*)\n([^\n]*).*/"scf.while"() ({\
%isFirst.\1 = fir.call @__ferry_isFirstLane() : () -> i1\
scf.if %isFirst.\1 {\
\2/
}
/^ *\}\) : \(\) -> \(\)/{
    G
    /^( *)\}[^\n]*\n\1\w*\n/{
        x
        s/^[^\n]*\n//
        x
        s/^([^\n]*)\n *(\w*)\n.*/\1\
}\
%waits.\2 = fir.call @__ferry_awaitsTurn(%isFirst.\2) : (i1) -> i1\
scf.condition(%waits.\2)\
}, { scf.yield }) : () -> ()/
        b
    }
    s/\n.*//
}
