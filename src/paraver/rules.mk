# pfw-import links these too, for the reader.
PARAVER_OBJECTS = $(call objects,$(wildcard src/paraver/*.c))
