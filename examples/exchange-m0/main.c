/*
 * Either party of the NewHope key exchange, in 8 KiB of RAM.
 *
 * The board sends '?', and the host answers with the board's role, 'A' or 'B'. After the two
 * messages the board sends a greeting masked with the key, and the most stack that it has used.
 * Nothing here authenticates the other party.
 */
#include "newhope.h"
#include "nrf51.h"

#define UNTOUCHED 0x5AC3A55Cu

extern uint32_t stack_bottom[], stack_top[];

/* Party A has sent its message before B's arrives, so the two share their memory. */
static union {
    struct {
        uint8_t secret[NEWHOPE_CRYPTO_SECRETKEYBYTES];
        uint8_t message[NEWHOPE_CRYPTO_CIPHERTEXTBYTES];
    } a;
    struct {
        uint8_t received[NEWHOPE_CRYPTO_PUBLICKEYBYTES];
        uint8_t reply[NEWHOPE_CRYPTO_CIPHERTEXTBYTES];
    } b;
} party;
static uint8_t key[NEWHOPE_CRYPTO_BYTES];

static int play_a(void)
{
    if (newhope_crypto_kem_keypair(party.a.message, party.a.secret) != 0) {
        return 1;
    }
    serial_send(party.a.message, NEWHOPE_CRYPTO_PUBLICKEYBYTES);
    serial_receive(party.a.message, NEWHOPE_CRYPTO_CIPHERTEXTBYTES);
    return newhope_crypto_kem_dec(key, party.a.message, party.a.secret);
}

static int play_b(void)
{
    serial_receive(party.b.received, sizeof party.b.received);
    if (newhope_crypto_kem_enc(party.b.reply, key, party.b.received) != 0) {
        return 1;
    }
    serial_send(party.b.reply, sizeof party.b.reply);
    return 0;
}

static void mark_free_stack(void)
{
    uint32_t *sp;

    __asm__ volatile("mov %0, sp" : "=r"(sp));
    for (volatile uint32_t *word = stack_bottom; word != sp; word++) {
        *word = UNTOUCHED;
    }
}

static uint32_t stack_used(void)
{
    const volatile uint32_t *word = stack_bottom;

    while (*word == UNTOUCHED) {
        word++;
    }
    return (uintptr_t)stack_top - (uintptr_t)word;
}

int main(void)
{
    static const char greeting[sizeof key + 1] = "Hello from a Cortex-M0 in 8 KiB.";

    serial_start();
    for (;;) {
        uint8_t role;
        uint32_t used;

        mark_free_stack();
        serial_send((const uint8_t *)"?", 1);
        serial_receive(&role, 1);
        if ((role == 'A' ? play_a() : play_b()) != 0) {
            return 1;
        }
        for (size_t i = 0; i < sizeof key; i++) {
            key[i] ^= (uint8_t)greeting[i];
        }
        serial_send(key, sizeof key);
        used = stack_used();
        serial_send((const uint8_t *)&used, sizeof used);
    }
}
