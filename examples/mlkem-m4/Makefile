# The build is CMake's; this only spares you typing two commands.
BUILD ?= build

.PHONY: run
run:
	cmake -S . -B $(BUILD) --toolchain $(CURDIR)/cortex-m4f.cmake -DNTTGEN_FLAGS="$(NTTGEN_FLAGS)"
	cmake --build $(BUILD) --target run
