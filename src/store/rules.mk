# The fuzzer's edits must get past the checksums, and damage must not be mended.
FUZZ_LIBS_index = -Wl,--wrap=pfw_piece_read,--wrap=pfw_index_recover
