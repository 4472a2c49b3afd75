# What the `configuration` of a JSON plan tells: references, constants, providers and module calls.

terraform {
  required_providers {
    chance = { source = "hashicorp/random", version = ">=3.0,<4" }
  }
}

provider "chance" {}

provider "chance" {
  alias = "other"
}

provider "tls" {
  proxy {
    from_env = false
  }
}

variable "size" {
  type        = number
  description = "Given on the command line."
}

variable "token" {
  default   = "by default"
  ephemeral = true
}

variable "shape" {
  type    = object({ a = optional(number, 3), b = string })
  default = { b = 1 }
}

locals {
  deep = { a = [{ b = 1 }] }
}

module "counted" {
  source    = "./child"
  count     = 2
  word      = 1 + 2
  providers = { random.other = chance.other }
}

module "keyed" {
  source     = "./child"
  for_each   = var.shape
  word       = upper("a")
  providers  = { random = chance, random.other = chance.other }
  depends_on = [random_pet.name]
}

resource "terraform_data" "reader" {
  for_each = { a = 1 }
  input = [
    local.deep.a[0].b, local.deep["a"], path.module, terraform.workspace, var.size, var.size, each.value,
    module.counted[*].result, module.counted[0], module.keyed["a"].result.x, random_pet.name[0].id,
  ]
  depends_on = [module.counted, random_pet.name[0]]

  provisioner "local-exec" {
    command     = "true"
    environment = { a = "b" }
  }
}

resource "random_pet" "name" {
  provider  = chance
  count     = 1
  prefix    = "a${count.index}"
  separator = true ? "a" : "b"
  keepers   = null
}

output "typed" {
  type  = list(string)
  value = [1]

  precondition {
    condition     = var.size == 1
    error_message = "Too large."
  }
}
