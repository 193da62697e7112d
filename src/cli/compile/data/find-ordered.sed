# In device code flang forgets that a loop is `ordered`, and shares it out as any other. For each loop body that has an
# ordered region, this prints sed commands. They make the loop one chunk, which one thread runs with no need to wait.
/^define /h
/call void @__kmpc_ordered\(/{
    g
    s/^[^@]*@([^(]+)\(.*/\1/
    /\.\.omp_par/!{
        s/.*/error: for a device, flang needs the `ordered` region of & to be written inside its loop/w /dev/stderr
        q 1
    }
    s/.*/s#(@__kmpc_for_static_loop_.*, ptr @&, [^,]+, )([^,]+)(, [^,]+, )i[0-9]+ 0,#\\1\\2\\3\\2,#/p
    s/.*/\\#call void @__kmpc_(end_)?ordered\\(#d/p
}
