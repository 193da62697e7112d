# For a real to the power of an integer(8), flang calls a function of AMD's library that takes 32 bits, and gives up.
# Call Fortran's runtime instead.
/"math\.fpowi"/{
    s/"math\.fpowi"(\([^)]*\)) <\{(.*: \(f32, i64\))/"fir.call"\1 <{callee = @_FortranAFPow4k, \2/
    s/"math\.fpowi"(\([^)]*\)) <\{(.*: \(f64, i64\))/"fir.call"\1 <{callee = @_FortranAFPow8k, \2/
}
/^"builtin\.module"/a\
func.func private @_FortranAFPow4k(f32, i64) -> f32\
func.func private @_FortranAFPow8k(f64, i64) -> f64
