/* Authenticates and encrypts one TCP connection with the job's key, through libsodium.
 *
 * Each side first sends a random salt. Both salts and the key give one session key for each
 * direction, so nothing recorded can be played again. Frames are sealed with ChaCha20-Poly1305 and
 * numbered, so none can be dropped or moved. */
#ifndef CKPTD_NET_CIPHER_H
#define CKPTD_NET_CIPHER_H

#include <sodium.h>

#include "store/job.h"

enum { CIPHER_SALT = 32, CIPHER_TAG = crypto_aead_chacha20poly1305_ABYTES };

typedef struct {
    uint8_t key[crypto_aead_chacha20poly1305_KEYBYTES];
    uint64_t frames;
} cipher_direction;

typedef struct {
    uint8_t job_key[STORE_KEY_BYTES], salt[CIPHER_SALT];
    cipher_direction out, in;
    bool caller, ready;
} cipher;

int cipher_init(cipher *c, const uint8_t key[STORE_KEY_BYTES], bool caller);
void cipher_meet(cipher *c, const uint8_t their_salt[CIPHER_SALT]);

/* In place. The tag follows the `size` bytes. */
void cipher_seal(cipher *c, uint8_t *bytes, size_t size);
bool cipher_open(cipher *c, uint8_t *bytes, size_t size);

#endif
