UNIT_OBJECTS_parser = $(call objects,tests/support/parser_agreement.c)
FUZZ_OBJECTS_lines = $(UNIT_OBJECTS_parser)
