TOOLS += pfw-index pfw-query

# The tests of shell completion drive both shells.
DEBIAN_PACKAGES += zsh

$(BUILD)/bin/pfw-index: $(call objects,$(wildcard src/cli/index/*.c))
$(BUILD)/bin/pfw-query: $(call objects,$(wildcard src/cli/query/*.c))

$(BUILD)/bin/pfw-index $(BUILD)/bin/pfw-query: $(CLI_OBJECTS) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(LIBPFW) $(CORE_LIBS)

include src/cli/mpi/rules.mk
