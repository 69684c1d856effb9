# An example sets CC, CORE, REQUEST, PREFIX and SOURCES, and includes this file.

BUILD ?= build
NTTGEN ?= nttgen
CFLAGS ?= -O2 -g -Wall -Wextra
GENERATED := $(BUILD)/generated
FIRMWARE := $(BUILD)/firmware.elf

.DEFAULT_GOAL := run
.PHONY: run clean

# Make runs this rule first, and then reads the fragment that it wrote.
$(GENERATED)/$(PREFIX).mk: Makefile
	$(NTTGEN) $(REQUEST) $(NTTGEN_FLAGS) --prefix $(PREFIX) -o $(GENERATED)
	@touch $@

ifneq ($(MAKECMDGOALS),clean)
include $(GENERATED)/$(PREFIX).mk
endif
NAME := $(shell echo $(PREFIX) | tr a-z A-Z)

$(FIRMWARE): $(SOURCES) $($(NAME)_SOURCES) $(wildcard *.ld ../common/*.ld ../common/*.h)
	$(CC) $(CORE) $(CFLAGS) -ffreestanding -ffunction-sections -fdata-sections \
	    -I../common $($(NAME)_CPPFLAGS) $(filter %.c %.S,$^) \
	    -nostdlib -static -L../common -Wl,--gc-sections,--fatal-warnings $(LINK) -o $@

clean:
	rm -rf $(GENERATED) $(FIRMWARE)
