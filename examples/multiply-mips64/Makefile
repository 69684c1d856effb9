CC := mips64-linux-gnuabi64-gcc
CORE := -march=mips64r2 -mabi=64 -fno-pic -mno-abicalls -G0
REQUEST := generate --preset newhope1024 --target mips64 --kernels ntt,basemul,invntt
PREFIX := poly
SOURCES := start.S ../common/multiply.c
LINK := -Wl,-e,_start
include ../common/rules.mk

run: $(FIRMWARE)
	qemu-mips64 $<
