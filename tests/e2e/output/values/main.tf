# Every kind of value, as it changes from `step = 0` to `step = 1`.

variable "step" {
  type    = number
  default = 0
}

variable "secret" {
  default   = "hunter2"
  sensitive = true
}

locals {
  values = [{
    text     = "a"
    gone     = "x"
    name     = "same"
    tags     = { a = "b" }
    to_null  = "q"
    was_null = null
    lines    = "one\ntwo\nthree\n"
    to_lines = "x"
    json     = jsonencode({ a = 1, b = [1, 2, 3], c = { d = "e", "f g" = null }, u = true })
    spaced   = "{\"a\": 1}"
    to_json  = "plain"
    list     = tolist(["a", "b", "c", "d", "e", "f", "g"])
    shifted  = tolist(["a", "b", "c"])
    objects  = tolist([{ a = 1, b = 2 }, { a = 3, b = 4 }])
    tuple    = ["a", 1, true]
    set      = toset(["a", "b", "c"])
    map      = tomap({ a = "1", "b c" = "2", d = "3" })
    retyped  = ["a"]
    empty    = []
    later    = { a = 1 }
    hidden   = var.secret
    "a key"  = 1e30
    escapes  = "a\"b\\c\t$${x}é\u0001<>"
    }, {
    text     = "b"
    new      = "x"
    name     = "same"
    tags     = { a = "b" }
    to_null  = null
    was_null = "x"
    lines    = "one\nTWO\nthree\nfour\n"
    to_lines = "x\ny"
    json     = jsonencode({ a = 2, b = [1, 3, 4, 5], c = { d = "e", "f g" = 1 }, u = true, z = null })
    spaced   = "{\"a\":    1}"
    to_json  = "{}"
    list     = tolist(["a", "b", "c", "X", "Y", "e", "f", "g"])
    shifted  = tolist(["b", "c", "d"])
    objects  = tolist([{ a = 1, b = 3 }, { a = 3, b = 4 }, { a = 5, b = 6 }])
    tuple    = ["a", 2]
    set      = toset(["a", "b", "d"])
    map      = tomap({ a = "2", "b c" = "2", f = "3" })
    retyped  = { a = 1 }
    empty    = [1]
    later    = split(",", timestamp())
    hidden   = "${var.secret}!"
    "a key"  = 1e-30
    escapes  = "z"
  }]
}

resource "terraform_data" "values" {
  input = local.values[var.step]

  lifecycle {
    postcondition {
      condition     = self.id != ""
      error_message = "No id."
    }
  }
}

resource "terraform_data" "counted" {
  count            = 2 - var.step
  input            = lookup(terraform_data.values.output, "text", "")
  triggers_replace = var.step

  lifecycle {
    create_before_destroy = true
  }
}

resource "tls_private_key" "key" {
  algorithm = "ED25519"
}

resource "tls_cert_request" "request" {
  private_key_pem = tls_private_key.key.private_key_pem
  dns_names       = ["a", "b${var.step}"]

  subject {
    common_name    = "c${var.step}"
    street_address = ["a"]
  }
}

data "tls_public_key" "later" {
  private_key_pem = tls_cert_request.request.private_key_pem
}

check "step" {
  assert {
    condition     = var.step == 0
    error_message = "Not the first step."
  }
}

output "object" {
  value = { a = var.step, b = [1, 2], c = tomap({ x = "y" }), d = toset(["a"]), e = "a\nb" }
}

output "secret" {
  value     = "${var.secret}${var.step}"
  sensitive = true
}

output "late" {
  value = { a = terraform_data.counted[0].id, b = 1 }
}

output "nothing" {
  value = null
}

# Terraform orders some lists by address and others by the text of the address.
resource "terraform_data" "many" {
  count = 11
}

resource "terraform_data" "many-keys" {
  for_each   = toset(["a", "a b"])
  depends_on = [terraform_data.many, module.child]
}

module "child" {
  source = "./child"
}
