/* The micro:bit has more of both. Linking fails if the firmware outgrows these. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 32K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 8K
}
STACK_BYTES = 4256; /* what the messages and keys leave */

INCLUDE cortex_m_sections.ld
