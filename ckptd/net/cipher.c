#include "ckptd/net/cipher.h"

#include <endian.h>
#include <string.h>

#include "libckpt/data/error.h"

int cipher_init(cipher *c, const uint8_t key[STORE_KEY_BYTES], bool caller)
{
    if (sodium_init() < 0)
        return ckpt__fail(CKPT_EIO, "libsodium cannot start");
    *c = (cipher){.caller = caller};
    memcpy(c->job_key, key, sizeof c->job_key);
    randombytes_buf(c->salt, sizeof c->salt);
    return CKPT_OK;
}

static void derive(const cipher *c, const uint8_t *senders, const uint8_t *receivers,
                   bool from_caller, cipher_direction *direction)
{
    uint8_t input[2 * CIPHER_SALT + 1] = {from_caller};
    memcpy(input + 1, senders, CIPHER_SALT);
    memcpy(input + 1 + CIPHER_SALT, receivers, CIPHER_SALT);
    crypto_generichash(direction->key, sizeof direction->key, input, sizeof input, c->job_key,
                       sizeof c->job_key);
}

void cipher_meet(cipher *c, const uint8_t their_salt[CIPHER_SALT])
{
    derive(c, c->salt, their_salt, c->caller, &c->out);
    derive(c, their_salt, c->salt, !c->caller, &c->in);
    c->ready = true;
}

void cipher_seal(cipher *c, uint8_t *bytes, size_t size)
{
    uint64_t nonce = htole64(c->out.frames++);
    crypto_aead_chacha20poly1305_encrypt(bytes, nullptr, bytes, size, nullptr, 0, nullptr,
                                         (uint8_t *)&nonce, c->out.key);
}

bool cipher_open(cipher *c, uint8_t *bytes, size_t size)
{
    uint64_t nonce = htole64(c->in.frames++);
    return crypto_aead_chacha20poly1305_decrypt(bytes, nullptr, nullptr, bytes, size + CIPHER_TAG,
                                                nullptr, 0, (uint8_t *)&nonce, c->in.key) == 0;
}
