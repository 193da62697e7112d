# Makes HLFIR that flang wrote for an AMD GPU into NVIDIA's. flang replaces the data layout when it reads the file.
/llvm\.target_triple = /{
    s/(llvm\.target_triple = )"amdgcn-amd-amdhsa"/\1"nvptx64-nvidia-cuda"/
    s/fir\.target_cpu = "[^"]*", //
    s/fir\.target_features = #llvm\.target_features<[^>]*>, //
}

# A `block` saves the stack pointer, which on AMD is in an address space of its own.
/dlti\.dl_spec/!s/!llvm\.ptr<5>/!llvm.ptr/g
