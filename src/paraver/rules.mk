# pfw-import links these too, for the reader.
PARAVER_OBJECTS = $(call objects,$(wildcard src/paraver/*.c))

TOOLS += pfw-prv

$(BUILD)/bin/pfw-prv: $(call objects,$(wildcard src/cli/prv/*.c)) $(PARAVER_OBJECTS) $(CLI_OBJECTS) \
                      $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(CORE_LIBS)

FUZZ_OBJECTS_paraver = $(PARAVER_OBJECTS) $(call objects,tests/support/gzip_reading.c)
