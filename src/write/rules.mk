# Hides /proc, so that the test also takes the path of a file system without O_TMPFILE.
UNIT_LIBS_output_file = -Wl,--wrap=access
