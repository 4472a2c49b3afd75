resource "random_password" "key" {
  length = 8
}

resource "terraform_data" "plain" {}

resource "tls_private_key" "key" {
  algorithm = "ED25519"
}
