/* What the examples ask of a board. */
#ifndef BOARD_H
#define BOARD_H

void board_print(const char *text);
_Noreturn void board_exit(int status);

#endif
