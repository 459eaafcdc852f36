// Which texts are secrets, and which only look so. In the tables, `@@` stands for the secret.

#include "lib/sys/secrets.hpp"
#include "lib/sys/process.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

std::string filled_with(std::string text, std::string_view value) {
  for (size_t at = 0; (at = text.find("@@", at)) != std::string::npos; at += value.size())
    text.replace(at, 2, value);
  return text;
}

void expect_masked(const std::string& pattern, std::string_view secret) {
  const std::string masked = filled_with(pattern, "***");
  EXPECT_EQ(mask_secrets(filled_with(pattern, secret)), masked);
  EXPECT_EQ(mask_secrets(masked), masked);
}

}  // namespace

TEST(Secrets, OfAnyLookAreMaskedWhereTheNameIsClear) {
  for (const char* pattern : {
           "train --hf-token=@@ --epochs 3",
           "train --token @@ --epochs 3",
           "--api-key @@",
           "--key @@",
           "--wandb_key '@@' x",
           "-password @@",
           "--client-secret=\"@@\"",
           "--apiKey=@@",
           "java -Djavax.net.ssl.keyStorePassword=@@ App",
           "export AWS_SECRET_ACCESS_KEY=@@; ./run",
           "PGPASSWORD=@@ psql && MYSQL_PWD=@@ mysql",
           "SECRET_KEY_BASE=@@ DB_PASS=@@ API_KEY_2=@@ API_KEYS=@@",
           "--export=ALL,HF_TOKEN=@@,N=2",
           "Server=db;Password=@@;Port=1",
           "https://host/x?access_token=@@&page=2",
           "postgres://bob:@@@db:5432/runs",
           "cannot reach 'redis://:@@@cache'",
           "curl -H 'Authorization: Bearer @@' host",
           "Authorization: Basic @@",
           R"({"Authorization": "Bearer @@"})",
           R"(API_KEY = "@@")",
           R"(const char* api_key = "@@";  // note)",
           R"(static char password[32] = "@@";)",
           R"(#define API_TOKEN "@@")",
           R"(token: str = '@@')",
           R"(secret := "@@")",
           R"(os.environ["HF_TOKEN"] = "@@")",
           R"(setenv("HF_TOKEN", "@@", 1);)",
           R"(login(user="bob", token="@@", retries=2))",
           R"(SECRET = b'@@')",
           R"({"user":"bob","password":"@@","n":1})",
           R"(-d "{\"api_key\": \"@@\"}")",
           R"(Command '['tool', '--token', '@@', 'x']' returned 1)",
           R"(if (password == "@@"))",
           "API_KEY =\n    \"@@\";",
           "API_KEY = (\n  '@@'\n)",
           "password: @@\nuser: bob",
       }) {
    for (const char* secret : {"swordfish", "S3cr3t-x9", "p+q/r.s_T8=="}) expect_masked(pattern, secret);
  }
}

TEST(Secrets, ThatLookGeneratedAreMaskedWhereTheNameLeavesDoubt) {
  for (const char* pattern :
       {"key=@@", "key = \"@@\"", "TOKEN_PROD=@@", "invalid token @@ given", "x-api-key: @@",
        "https://@@@github.com/x", "set aws_secret_access_key @@", "Bearer @@"})
    expect_masked(pattern, "f00dFACE0123456789abcdef");
  expect_masked("login @@", "hf_AbCdEfGhIjKlMnOpQrStUvWx");
}

TEST(Secrets, AreMaskedToTheirEnd) {
  expect_masked("--password @@ next", "1234");
  expect_masked("--password=@@ next", "a,b;c&d)e");
  expect_masked("--password '@@' next", "two words");
  expect_masked(R"(password = "@@";)", R"(a\"b)");
  expect_masked("mysql://bob:@@@db/x", "p@ss");
  expect_masked("TOKEN=@@ next", std::string(5000, 'x'));
  EXPECT_EQ(mask_secrets("API_KEY = \"cut off\nnext"), "API_KEY = \"***\nnext");
  EXPECT_EQ(mask_secrets("PRIVATE_KEY = '''a\nb\nc'''\nnext"), "PRIVATE_KEY = '''***\n\n'''\nnext");
}

TEST(Secrets, LeaveEverydayTextAlone) {
  for (const std::string text : {
           "--max-tokens 4096 --max_new_tokens=128 --num-tokens 100000000 --tokens-per-batch 65536",
           "--tokenizer gpt2 --tokenizer=meta-llama/Llama-2-7b --keyword x --keywords=a,b --monkey see",
           "--key-length 3 --key-size=2048 --key_dim 64 --token-dropout 0.1 --token-budget 2000000",
           "--password-file path --token-file=/run/t --secret-name db --key-path k --password-stdin x",
           "--ssh-key ~/.ssh/id_rsa --key /etc/ssl/host.pem",
           "--sort-key name --eos-token </s> --pad_token=[PAD] --label-key cell_type",
           "--use-auth-token --verbose --token -v --no-password input.dat --use_auth_token=True",
           "sort --key=2,3 --pass 2",
           "--token $HF_TOKEN --password \"${PW}\" TOKEN=$(cat file)",
           "PWD=/home/bob KEYBOARD=us TOKENIZERS_PARALLELISM=false",
           "sorted(rows, key=lambda x: x[0]); max(words, key=len); f(key=str.lower)",
           "for token in tokens:",
           "for key, value in table.items():",
           "if not token: return None",
           "token = next_token(stream);",
           "auto key = keys[i];",
           "key = key1 + 3",
           "int token = 0;",
           "if (token == \"(\") depth++;",
           "if key == 'name':",
           "{\"key\": \"value\"}",
           "self.password = password",
           "password = getpass()",
           "def login(password: str, token: Optional[str] = None):",
           "api_key = os.environ[\"API_KEY\"]",
           "Client(api_key=args.api_key, token=token)",
           "Token::Kind kind = Token::number;",
           "KeyError: 'learning_rate'",
           "unexpected token: else",
           R"(word = input("Enter password: "))",
           R"(printf("token=%d\n", t); log("key: ", k); line = "--token=" + t; out << "secret: " << s;)",
           "class Token:\n    \"\"\"One word.\"\"\"",
           "password authentication failed for user \"bob\"",
           "http://host:8080/a@b ssh://git@host:22/x https://[::1]:80/a@b s3://bucket/key",
           "docker://ubuntu:22.04 docker://ubuntu:22.04@sha256:0123abcd",
           "hf_dataset_cache_2024_v2 sk-learn",
       })
    EXPECT_EQ(mask_secrets(text), text);
}

TEST(Secrets, InACommandAreWholeWords) {
  const Words command{"env",       "DB_PASSWORD=two words",
                      "tool",      "--token",
                      "a b",       "--max-tokens",
                      "4096",      "--token",
                      "--verbose", "--env",
                      "API_KEY",   "python",
                      "-c",        "TOKEN=abc ./run 3"};
  EXPECT_THAT(mask_secrets(command),
              ElementsAre("env", "DB_PASSWORD=***", "tool", "--token", "***", "--max-tokens", "4096",
                          "--token", "--verbose", "--env", "API_KEY", "python", "-c", "TOKEN=*** ./run 3"));
}

// In quadratic time, each of these would take minutes.
TEST(Secrets, AreLookedForInLinearTime) {
  for (const std::string_view piece :
       {"key=", "a://b:", "token ", "key[", "key='", "a", "token=1,a", "key:("}) {
    std::string text;
    while (text.size() < 300'000) text += piece;
    EXPECT_FALSE(mask_secrets(text).empty());
  }
}

}  // namespace jobwake::test
