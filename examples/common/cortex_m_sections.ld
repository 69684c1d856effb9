/* Included after MEMORY and STACK_BYTES are defined. */
ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text .text.*) *(.rodata .rodata.*) . = ALIGN(4); } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    /* The stack lies lowest, so an overflow leaves RAM and cannot reach the data. */
    .stack (NOLOAD) : { stack_bottom = .; . += STACK_BYTES; stack_top = .; } > RAM
    .data : { data_start = .; *(.data .data.*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss (NOLOAD) : { bss_start = .; *(.bss .bss.*) . = ALIGN(4); bss_end = .; } > RAM
    data_image = LOADADDR(.data);
}
