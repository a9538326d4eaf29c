# The tests build locales of their own.
DEBIAN_PACKAGES += locales

$(call objects,src/base/hash_avx2.c): PFW_CFLAGS += \
    $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mavx2)
