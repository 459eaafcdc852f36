// What the name of an option or a variable says of its value.
#pragma once

#include <string_view>

namespace jobwake {

/// From the least to the most suspect.
enum class Secrecy {
  none,      ///< `--tokenizer`, `--password-file`, `--max-tokens`
  possible,  ///< `--sort-key`, `TOKEN_PROD`: only a value that looks generated is a secret.
  bare_key,  ///< `key`, which programs use for much else.
  key,       ///< `--hf-token`, `API_KEY`
  password,  ///< `PGPASSWORD`, `client_secret`: even a short number is a secret.
};

/// `name` comes with its dashes, if it is an option.
Secrecy secrecy_of(std::string_view name);

}  // namespace jobwake
