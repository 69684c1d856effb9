/* Multiplies two polynomials with the kernels, and compares with the schoolbook product. */
#include "board.h"
#include "poly.h"

POLY_ALIGNED static poly_coeff a[POLY_N], b[POLY_N];
static int64_t schoolbook[POLY_N];

static poly_coeff next_coefficient(void)
{
    static uint32_t state = 1;

    state = state * 1664525 + 1013904223;
    return (poly_coeff)((state >> 8) % POLY_Q);
}

int main(void)
{
    for (int i = 0; i < POLY_N; i++) {
        a[i] = next_coefficient();
        b[i] = next_coefficient();
    }
    for (int i = 0; i < POLY_N; i++) {
        for (int j = 0; j < POLY_N; j++) {
            const int64_t term = (int64_t)a[i] * b[j];

            schoolbook[(i + j) % POLY_N] += i + j < POLY_N ? term : -term; /* X^n = -1 */
        }
    }

    poly_ntt(a);
    poly_ntt(b);
    poly_basemul(a, a, b);
    poly_invntt(a);

    for (int i = 0; i < POLY_N; i++) {
        if ((a[i] - schoolbook[i]) % POLY_Q != 0) {
            board_print("the products differ\n");
            return 1;
        }
    }
    board_print("the products agree\n");
    return 0;
}
