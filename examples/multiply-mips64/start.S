/* A Linux process without a C library: the entry point, and the board as two system calls. */
#define SYS_WRITE 5001
#define SYS_EXIT 5058

    .text
    .global _start, board_exit, board_print
_start:
    jal main
    move $a0, $v0
board_exit:
    li $v0, SYS_EXIT
    syscall

board_print:
    move $a1, $a0
    move $a2, $a0
1:  lbu $v0, 0($a2)
    beqz $v0, 2f
    daddiu $a2, $a2, 1
    b 1b
2:  dsubu $a2, $a2, $a1
    li $a0, 1
    li $v0, SYS_WRITE
    syscall
    jr $ra

    .section .note.GNU-stack, "", @progbits
