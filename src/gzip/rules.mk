UNIT_OBJECTS_gzip = $(call objects,tests/support/gzip_reading.c tests/support/gzip_packing.c)
UNIT_OBJECTS_gzip_faults = $(UNIT_OBJECTS_gzip)
FUZZ_OBJECTS_gzip = $(UNIT_OBJECTS_gzip)
