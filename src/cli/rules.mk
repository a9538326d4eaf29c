TOOLS += pfw-index pfw-query

# The tests of shell completion drive both shells.
DEBIAN_PACKAGES += zsh

$(BUILD)/bin/pfw-index: $(call objects,$(wildcard src/cli/index/*.c))
$(BUILD)/bin/pfw-query: $(call objects,$(wildcard src/cli/query/*.c))

# Loading the shared libraries takes a tenth of a small query, so archives are linked where the system
# has them. A configured build links what configure found.
archive_or = $(if $(wildcard $(shell $(CC) -print-file-name=lib$(1).a)),-l:lib$(1).a,-l$(1))
QUICK_START_LIBS = $(if $(wildcard config.mk),$(CORE_LIBS),$(foreach flag,$(CORE_LIBS), \
    $(if $(filter -llmdb -lzstd -lz -lpcre2-8,$(flag)), \
        $(call archive_or,$(flag:-l%=%)),$(flag))))

$(BUILD)/bin/pfw-index $(BUILD)/bin/pfw-query: $(CLI_OBJECTS) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(LIBPFW) $(QUICK_START_LIBS)

include src/cli/mpi/rules.mk
